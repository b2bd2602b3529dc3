#include "arch/instruction.h"

#include "arch/aarch64_decoder.h"
#include "arch/zydis_support.h"

namespace inquest {
namespace {

Register general_register(const Architecture& architecture, ZydisRegister reg) {
  using namespace x86_64;
  constexpr std::array<Register, 16> in_zydis_order = {rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi,
                                                       r8,  r9,  r10, r11, r12, r13, r14, r15};
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return no_register;
  // i386 numbers its registers as the instruction encoding does.
  if (architecture.cpu == Cpu::x86_32) return whole - ZYDIS_REGISTER_RAX;
  return in_zydis_order[whole - ZYDIS_REGISTER_RAX];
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
    case ZYDIS_MNEMONIC_LEA:
      return Operation::load_address;
    case ZYDIS_MNEMONIC_ADD:
      return Operation::add;
    case ZYDIS_MNEMONIC_SUB:
      return Operation::subtract;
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
      const bool privileged = (info.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) != 0 ||
                              info.meta.category == ZYDIS_CATEGORY_IO || info.mnemonic == ZYDIS_MNEMONIC_CLI ||
                              info.mnemonic == ZYDIS_MNEMONIC_STI;
      return privileged ? Operation::privileged : Operation::other;
  }
}

void convert_memory(const Architecture& architecture, const ZydisDecodedOperand& source, const Instruction& instruction,
                    Operand& operand) {
  const auto& memory = source.mem;
  operand.kind = Operand::Kind::memory;
  operand.base = general_register(architecture, memory.base);
  operand.index = general_register(architecture, memory.index);
  operand.scale = memory.scale;
  operand.architecture = &architecture;
  operand.value = memory.disp.value + (memory.base == ZYDIS_REGISTER_RIP ? instruction.end() : 0);
  operand.is_computable = memory.type != ZYDIS_MEMOP_TYPE_VSIB;
  if (memory.segment == ZYDIS_REGISTER_FS) operand.segment = architecture.find_register("fs_base");
  if (memory.segment == ZYDIS_REGISTER_GS) operand.segment = architecture.find_register("gs_base");
  // A push or a call writes below the stack pointer, though its implied operand names the stack pointer itself.
  if (source.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && operand.base == architecture.sp && operand.is_written) {
    operand.value -= operand.size;
  }
}

}  // namespace

std::optional<Instruction> decode_instruction(const Architecture& architecture, ByteView bytes, Address address) {
  if (architecture.cpu == Cpu::aarch64) return aarch64::decode(bytes, address);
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
      operand.base = general_register(architecture, source.reg.value);
    } else if (source.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      convert_memory(architecture, source, instruction, operand);
    } else if (source.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      operand.kind = Operand::Kind::immediate;
      operand.value = source.imm.value.u + (source.imm.is_relative != 0 ? instruction.end() : 0);
    }
  }
  return instruction;
}

std::string format_instruction(const Architecture& architecture, ByteView bytes, Address address) {
  if (architecture.cpu == Cpu::aarch64) return aarch64::disassemble(bytes, address);
  ZydisInstruction decoded;
  return decoded.decode(architecture.pointer_size, bytes) ? decoded.text(address) : "";
}

std::optional<Address> effective_address(const Operand& operand, const Registers& registers) {
  if (operand.kind != Operand::Kind::memory || !operand.is_computable) return std::nullopt;
  for (const Register needed : {operand.base, operand.index, operand.segment}) {
    if (needed != no_register && !registers.has(needed)) return std::nullopt;
  }
  std::uint64_t index = registers.or_zero(operand.index);
  if (operand.extension == Operand::Extension::unsigned_word) index = static_cast<std::uint32_t>(index);
  if (operand.extension == Operand::Extension::signed_word) index = static_cast<std::int32_t>(index);
  return operand.architecture->untagged(operand.value + registers.or_zero(operand.base) + index * operand.scale +
                                        registers.or_zero(operand.segment));
}

}  // namespace inquest
