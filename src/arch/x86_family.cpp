#include "arch/x86_family.h"

#include <algorithm>

#include "arch/decoders/x86_decoder.h"
#include "arch/process_view.h"
#include "base/text.h"

namespace inquest {
namespace {

/// Exception vectors: X86_TRAP_* in Linux's arch/x86/include/asm/trapnr.h.
namespace traps {
constexpr std::uint64_t divide = 0, breakpoint = 3, invalid_opcode = 6, stack_segment = 12, protection = 13, page = 14,
                        x87 = 16, alignment = 17, simd = 19;
}

constexpr std::uint8_t int3_opcode = 0xcc, direct_call_opcode = 0xe8, indirect_call_opcode = 0xff;
constexpr std::size_t direct_call_length = 5;

}  // namespace

void X86Family::read_registers(ByteReader& reader, std::initializer_list<Register> order, Registers& registers) const {
  for (const Register reg : order) registers.set(reg, reader.read_word(pointer_size));
}

std::optional<Instruction> X86Family::decode(ByteView bytes, Address address) const {
  return decode_x86(*this, encoding_order_, bytes, address);
}

std::string X86Family::disassemble(ByteView bytes, Address address) const {
  return disassemble_x86(pointer_size, bytes, address);
}

bool X86Family::is_misaligned(const Instruction& instruction, const Operand& operand, Address address) const {
  if (operand.size < 16 || address % std::min<unsigned>(operand.size, 64) == 0) return false;
  const std::string_view mnemonic = instruction.mnemonic;
  // AVX requires alignment only in its aligned moves. SSE requires it everywhere but in unaligned moves and strings.
  if (mnemonic.starts_with('v'))
    return mnemonic.starts_with("vmovap") || mnemonic.starts_with("vmovdqa") || mnemonic.starts_with("vmovnt");
  return !mnemonic.starts_with("movup") && !mnemonic.ends_with("dqu") && !contains(mnemonic, "str");
}

std::vector<Instruction> X86Family::calls_ending_at(ProcessView& view, Address return_address) const {
  std::vector<Instruction> calls;
  for (const unsigned length : {5, 2, 3, 4, 6, 7, 8}) {
    std::array<std::uint8_t, 8> buffer{};
    const ByteSpan code = ByteSpan(buffer).first(length);
    if (view.read(return_address - length, code) != ReadStatus::ok) continue;
    // An indirect call may have one prefix byte.
    if (code[0] != direct_call_opcode && code[0] != indirect_call_opcode && code[1] != indirect_call_opcode) continue;
    const auto call = decode(code, return_address - length);
    if (call && call->operation == Operation::call && call->length == length) calls.push_back(*call);
  }
  return calls;
}

std::optional<Address> X86Family::slot_of_stub(ProcessView& view, Address target) const {
  auto first = view.instruction_at(target);
  // A stub may start with endbr64.
  if (first && first->operation == Operation::nop) first = view.instruction_at(first->end());
  if (!first || first->operation != Operation::jump) return std::nullopt;
  return effective_address(first->operands[0], {});
}

std::vector<std::size_t> X86Family::find_direct_calls(ByteView code, std::uint64_t target) const {
  std::vector<std::size_t> found;
  const std::string_view text = as_text(code);
  constexpr auto opcode = static_cast<char>(direct_call_opcode);
  for (std::size_t at = text.find(opcode); at < saturating_sub(text.size(), direct_call_length - 1);
       at = text.find(opcode, at + 1)) {
    const auto displacement = ByteReader(code.subspan(at + 1), "code").read<std::int32_t>();
    if (at + direct_call_length + displacement == target) found.push_back(at);
  }
  return found;
}

FunctionExit X86Family::read_epilogue(ProcessView& /*view*/, std::span<const Instruction> function,
                                      std::size_t index) const {
  FunctionExit exit{.instruction = function[index],
                    .epilogue = function[index].address,
                    .return_offset = -std::int64_t{pointer_size}};
  if (index > 0 && function[index - 1].operation == Operation::push) exit.push = function[index - 1];
  while (index-- > 0) {
    const Instruction& before = function[index];
    if (before.operation == Operation::pop || before.operation == Operation::leave) {
      exit.restores_sp = before.operation == Operation::leave;
      exit.pops.push_back(exit.restores_sp ? fp : before.operands[0].base);
      exit.epilogue = before.address;
      if (exit.restores_sp) break;
    } else if (before.transfers_control() || before.writes(sp)) {
      exit.restores_sp = !before.transfers_control() && before.operands[1].base == fp;
      break;
    }
  }
  return exit;
}

bool X86Family::restored_registers_match(ProcessView& view, const FunctionExit& exit, const Registers& registers,
                                         Address frame_end) const {
  Address slot = frame_end - pointer_size;
  return std::ranges::all_of(exit.pops, [&](Register reg) {
    slot -= pointer_size;
    return !is_callee_saved(reg) || view.word(slot) == registers.get(reg);
  });
}

bool X86Family::starts_with_trampoline(ProcessView& view, Address frame) const {
  const Address return_address = view.peek_word(frame).value_or(0);
  // If the code itself is missing, any address in code is accepted.
  return view.is_code(return_address) &&
         (is_signal_trampoline(view, return_address) || !view.peek_word(return_address));
}

/// The CPU sets EFLAGS.RF in the state that it saves for a fault, and not for a trap or an interrupt.
bool X86Family::has_resume_flag(const Registers& registers) const {
  constexpr std::uint64_t resume_flag = 1 << 16;
  return (registers.or_zero(find_register("eflags")) & resume_flag) != 0;
}

bool X86Family::was_faulting(ProcessView& /*view*/, const Registers& registers, int number) const {
  return is_fault_signal(number) && has_resume_flag(registers);
}

/// The kernel always saves the trap number, whereas it writes the siginfo only for a handler with SA_SIGINFO.
std::optional<SignalInfo> X86Family::fault_signal(ProcessView& view, const SignalFrame& frame) const {
  const Address at = frame.registers.or_zero(pc);
  const auto& last = view.process().signal;
  if (frame.trap_number == traps::breakpoint) {
    const auto before = view.value<std::uint8_t>(at - 1);
    if (before ? *before == int3_opcode
               : frame.unchecked_info.number == signals::trap || (last && last->number == signals::trap))
      return SignalInfo{signals::trap, signals::sent_by_kernel};
  }
  if (!has_resume_flag(frame.registers)) return std::nullopt;
  switch (frame.trap_number) {
    case traps::page: {
      // X86_PF_WRITE and X86_PF_INSTR in arch/x86/include/asm/trap_pf.h.
      constexpr std::uint64_t write_bit = 2, fetch_bit = 16;
      const Permission needed = (frame.error_code & fetch_bit) != 0   ? may_execute
                                : (frame.error_code & write_bit) != 0 ? may_write
                                                                      : may_read;
      return page_fault_signal(view, frame.unchecked_info, frame.page_fault_address, needed);
    }
    case traps::protection:
      return SignalInfo{signals::segv, signals::sent_by_kernel};
    case traps::stack_segment:
      return SignalInfo{signals::bus, signals::sent_by_kernel};
    case traps::alignment:
      return SignalInfo{signals::bus, signals::bus_misaligned};
    case traps::invalid_opcode:
      return SignalInfo{signals::illegal, signals::illegal_operand, at};
    case traps::x87:
    case traps::simd:
      return frame.unchecked_info.address == at ? frame.unchecked_info
                                                : SignalInfo{signals::arithmetic, std::nullopt, at};
    case traps::divide: {
      // Zero is also the trap number of a thread that has never trapped.
      const auto instruction = view.instruction_at(at);
      if (instruction ? instruction->operation != Operation::divide : !last || last->number != signals::arithmetic)
        break;
      return SignalInfo{signals::arithmetic, signals::integer_divide, at};
    }
    default:
      break;
  }
  return std::nullopt;
}

/// int3 is a trap, so the program counter has already moved past it.
std::optional<Address> X86Family::find_breakpoint(ProcessView& view, Address at) const {
  return view.value<std::uint8_t>(at - 1) == int3_opcode ? std::optional(at - 1) : std::nullopt;
}

}  // namespace inquest
