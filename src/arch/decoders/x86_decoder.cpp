#include "arch/decoders/x86_decoder.h"

#include "arch/architecture.h"
#include "arch/decoders/zydis_support.h"

namespace inquest {
namespace {

Register general_register(std::span<const Register> encoding_order, ZydisRegister reg) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  const auto number = static_cast<std::size_t>(whole - ZYDIS_REGISTER_RAX);
  return number < encoding_order.size() ? encoding_order[number] : no_register;
}

Operation operation_of(const ZydisDecodedInstruction& info) {
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
      return Operation::call;
    case ZYDIS_MNEMONIC_JMP:
      return Operation::jump;
    case ZYDIS_MNEMONIC_RET:
      return Operation::ret;
    case ZYDIS_MNEMONIC_PUSH:
      return Operation::push;
    case ZYDIS_MNEMONIC_POP:
      return Operation::pop;
    case ZYDIS_MNEMONIC_LEAVE:
      return Operation::leave;
    case ZYDIS_MNEMONIC_MOV:
      return Operation::move;
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
      return Operation::extend;
    case ZYDIS_MNEMONIC_LEA:
      return Operation::load_address;
    case ZYDIS_MNEMONIC_ADD:
      return Operation::add;
    case ZYDIS_MNEMONIC_SUB:
      return Operation::subtract;
    case ZYDIS_MNEMONIC_IMUL:
      return Operation::multiply;
    case ZYDIS_MNEMONIC_SHL:
      return Operation::shift_left;
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SAR:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_NOT:
      return Operation::make_number;
    case ZYDIS_MNEMONIC_AND:
      return Operation::bitwise_and;
    case ZYDIS_MNEMONIC_OR:
      return Operation::bitwise_or;
    case ZYDIS_MNEMONIC_XOR:
      return Operation::exclusive_or;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
      return Operation::divide;
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_ENDBR32:
      return Operation::nop;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
      return Operation::trap;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
      return Operation::system_call;
    case ZYDIS_MNEMONIC_INT:
      return info.raw.imm[0].value.u == 0x80 ? Operation::system_call : Operation::other;
    default:
      if (info.meta.category == ZYDIS_CATEGORY_COND_BR) return Operation::branch;
      if (info.meta.category == ZYDIS_CATEGORY_CMOV) return Operation::select;
      const bool privileged = (info.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) != 0 ||
                              info.meta.category == ZYDIS_CATEGORY_IO || info.mnemonic == ZYDIS_MNEMONIC_CLI ||
                              info.mnemonic == ZYDIS_MNEMONIC_STI;
      return privileged ? Operation::privileged : Operation::other;
  }
}

/// Adds what depends on the operands or on the condition.
void refine(ZydisMnemonic mnemonic, Instruction& instruction) {
  const Operand& first = instruction.operands[0];
  Operand& second = instruction.operands[1];
  if (mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_DEC) {
    instruction.operation = mnemonic == ZYDIS_MNEMONIC_INC ? Operation::add : Operation::subtract;
    second = {.kind = Operand::Kind::immediate, .value = 1};
  }
  const bool tests_itself = first.kind == Operand::Kind::reg && second.kind == first.kind && second.base == first.base;
  if ((mnemonic == ZYDIS_MNEMONIC_TEST && tests_itself) ||
      (mnemonic == ZYDIS_MNEMONIC_CMP && second.kind == Operand::Kind::immediate && second.value == 0))
    instruction.operation = Operation::test_for_zero;
  if (mnemonic == ZYDIS_MNEMONIC_JZ || mnemonic == ZYDIS_MNEMONIC_CMOVZ) instruction.condition = BranchCondition::zero;
  if (mnemonic == ZYDIS_MNEMONIC_JNZ || mnemonic == ZYDIS_MNEMONIC_CMOVNZ)
    instruction.condition = BranchCondition::not_zero;
}

void convert_memory(const Architecture& architecture, std::span<const Register> encoding_order,
                    const ZydisDecodedOperand& source, const Instruction& instruction, Operand& operand) {
  const auto& memory = source.mem;
  operand.kind = Operand::Kind::memory;
  operand.base = general_register(encoding_order, memory.base);
  operand.index = general_register(encoding_order, memory.index);
  operand.scale = memory.scale;
  operand.architecture = &architecture;
  operand.value = memory.disp.value + (memory.base == ZYDIS_REGISTER_RIP ? instruction.end() : 0);
  operand.is_relative = memory.base == ZYDIS_REGISTER_RIP;
  operand.is_computable = memory.type != ZYDIS_MEMOP_TYPE_VSIB;
  if (memory.segment == ZYDIS_REGISTER_FS) operand.segment = architecture.find_register("fs_base");
  if (memory.segment == ZYDIS_REGISTER_GS) operand.segment = architecture.find_register("gs_base");
  // A push or a call writes below the stack pointer, though its implied operand names the stack pointer itself.
  if (source.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && operand.base == architecture.sp && operand.is_written) {
    operand.value -= operand.size;
  }
}

}  // namespace

std::optional<Instruction> decode_x86(const Architecture& architecture, std::span<const Register> encoding_order,
                                      ByteView bytes, Address address) {
  ZydisInstruction decoded;
  if (!decoded.decode(architecture.pointer_size, bytes)) return std::nullopt;
  Instruction instruction{.address = address,
                          .length = decoded.info.length,
                          .operation = operation_of(decoded.info),
                          .mnemonic = ZydisMnemonicGetString(decoded.info.mnemonic)};
  for (std::size_t i = 0; i < decoded.info.operand_count && i < instruction.operands.size(); ++i) {
    const ZydisDecodedOperand& source = decoded.operands[i];
    Operand& operand = instruction.operands[i];
    operand.size = source.size / 8;
    operand.is_read = (source.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    operand.is_written = (source.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    if (source.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      operand.kind = Operand::Kind::reg;
      operand.base = general_register(encoding_order, source.reg.value);
    } else if (source.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      convert_memory(architecture, encoding_order, source, instruction, operand);
    } else if (source.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      operand.kind = Operand::Kind::immediate;
      operand.is_relative = source.imm.is_relative != 0;
      operand.value = source.imm.value.u + (source.imm.is_relative != 0 ? instruction.end() : 0);
    }
  }
  refine(decoded.info.mnemonic, instruction);
  return instruction;
}

std::string disassemble_x86(unsigned pointer_size, ByteView bytes, Address address) {
  ZydisInstruction decoded;
  return decoded.decode(pointer_size, bytes) ? decoded.text(address) : "";
}

}  // namespace inquest
