#include "diagnose/fault/handled_signal.h"

#include <algorithm>
#include <bit>

#include "unwind/system_call.h"

namespace inquest {
namespace {

namespace traps {
constexpr std::uint64_t divide = 0, breakpoint = 3, invalid_opcode = 6, stack_segment = 12, protection = 13, page = 14,
                        x87 = 16, alignment = 17, simd = 19;
}

bool has_resume_flag(const Architecture& architecture, const Registers& registers) {
  constexpr std::uint64_t resume_flag = 1 << 16;
  return (registers.or_zero(architecture.find_register("eflags")) & resume_flag) != 0;
}

SignalInfo page_fault_signal(ProcessImage& image, const SignalInfo& info, Address address, Permission needed) {
  if ((info.number == signals::segv || info.number == signals::bus) && info.address == address) return info;
  const Mapping* mapping = image.mapping_at(address);
  if (mapping == nullptr) return {signals::segv, signals::segv_unmapped, address};
  if (mapping->allows(needed) && !mapping->path.empty()) return {signals::bus, signals::bus_no_page, address};
  return {signals::segv, signals::segv_forbidden, address};
}

/// The trap number is always saved, whereas the siginfo is written only for a handler that asked for it.
std::optional<SignalInfo> signal_of_x86_trap(ProcessImage& image, const SignalFrame& frame) {
  const Address pc = frame.registers.or_zero(image.architecture().pc);
  const auto& last = image.process().signal;
  if (frame.trap_number == traps::breakpoint) {
    const auto before = image.value<std::uint8_t>(pc - 1);
    if (before ? *before == 0xcc
               : frame.unchecked_info.number == signals::trap || (last && last->number == signals::trap))
      return SignalInfo{signals::trap, signals::sent_by_kernel};
  }
  if (!has_resume_flag(image.architecture(), frame.registers)) return std::nullopt;
  switch (frame.trap_number) {
    case traps::page: {
      constexpr std::uint64_t write_bit = 2, fetch_bit = 16;
      const Permission needed = (frame.error_code & fetch_bit) != 0   ? may_execute
                                : (frame.error_code & write_bit) != 0 ? may_write
                                                                      : may_read;
      return page_fault_signal(image, frame.unchecked_info, frame.page_fault_address, needed);
    }
    case traps::protection:
      return SignalInfo{signals::segv, signals::sent_by_kernel};
    case traps::stack_segment:
      return SignalInfo{signals::bus, signals::sent_by_kernel};
    case traps::alignment:
      return SignalInfo{signals::bus, signals::bus_misaligned};
    case traps::invalid_opcode:
      return SignalInfo{signals::illegal, signals::illegal_operand, pc};
    case traps::x87:
    case traps::simd:
      return frame.unchecked_info.address == pc ? frame.unchecked_info
                                                : SignalInfo{signals::arithmetic, std::nullopt, pc};
    case traps::divide: {
      // Zero is also the trap number of a thread that has never trapped.
      const auto instruction = image.instruction_at(pc);
      if (instruction ? instruction->operation != Operation::divide : !last || last->number != signals::arithmetic)
        break;
      return SignalInfo{signals::arithmetic, signals::integer_divide, pc};
    }
    default:
      break;
  }
  return std::nullopt;
}

/// The signal that an AArch64 instruction is bound to raise, judging by the registers and the mappings.
std::optional<SignalInfo> unavoidable_signal(ProcessImage& image, const Registers& registers) {
  const Address pc = registers.or_zero(aarch64::pc);
  if (pc % 4 != 0) return SignalInfo{signals::bus, signals::bus_misaligned, pc};
  if (!image.is_code(pc)) return page_fault_signal(image, {}, pc, may_execute);
  if (image.code_at(pc).empty()) return std::nullopt;
  const auto instruction = image.instruction_at(pc);
  if (instruction && instruction->mnemonic == "brk") return SignalInfo{signals::trap, signals::trap_breakpoint, pc};
  if (!instruction || instruction->operation == Operation::trap)
    return SignalInfo{signals::illegal, signals::illegal_opcode, pc};
  for (const Operand& operand : instruction->operands) {
    const auto address =
        instruction->operation != Operation::nop ? effective_address(operand, registers) : std::nullopt;
    if (!address) continue;
    const Permission needed = operand.is_written ? may_write : may_read;
    const Mapping* mapping = image.mapping_at(*address);
    if (mapping == nullptr || !mapping->allows(needed)) return page_fault_signal(image, {}, *address, needed);
  }
  return std::nullopt;
}

/// The address and the syndrome in a frame are those of the thread's last fault, so they count only where the
/// siginfo or the instruction bears them out.
std::optional<SignalInfo> signal_of_aarch64_trap(ProcessImage& image, const SignalFrame& frame) {
  constexpr std::uint64_t data_abort = 0x24, write_bit = 1 << 6, status_bits = 0x3f, misaligned = 0x21;
  const Address pc = frame.registers.or_zero(aarch64::pc);
  const Address address = image.architecture().untagged(frame.page_fault_address);
  const SignalInfo& info = frame.unchecked_info;
  if (is_in_system_call(image, frame.registers) == true && !unavoidable_signal(image, frame.registers))
    return std::nullopt;
  const bool of_memory = info.number == signals::segv || info.number == signals::bus;
  if (info.address && (info.address == pc || (of_memory && image.architecture().untagged(*info.address) == address)))
    return info;
  if (const auto signal = unavoidable_signal(image, frame.registers)) return signal;
  if (frame.trap_number != data_abort) return std::nullopt;
  const SignalInfo signal =
      (frame.error_code & status_bits) == misaligned
          ? SignalInfo{signals::bus, signals::bus_misaligned, address}
          : page_fault_signal(image, {}, address, (frame.error_code & write_bit) != 0 ? may_write : may_read);
  const auto instruction = image.instruction_at(pc);
  const auto& last = image.process().signal;
  const auto reaches = [&](const Operand& operand) {
    return address - effective_address(operand, frame.registers).value_or(address + 1) < operand.size;
  };
  const bool fits =
      instruction ? std::ranges::any_of(instruction->operands, reaches) : last && last->number == signal.number;
  return fits ? std::optional(signal) : std::nullopt;
}

}  // namespace

bool was_faulting(ProcessImage& image, const Registers& registers, int number) {
  if (image.architecture().is_x86()) return is_fault_signal(number) && has_resume_flag(image.architecture(), registers);
  const auto signal = unavoidable_signal(image, registers);
  return signal && signal->number == number;
}

std::optional<HandledSignal> identify_fatal_signal(ProcessImage& image, const SignalFrame& frame, bool re_raised,
                                                   std::uint64_t blocked) {
  const auto trap =
      image.architecture().is_x86() ? signal_of_x86_trap(image, frame) : signal_of_aarch64_trap(image, frame);
  if (trap) return HandledSignal{*trap, true};
  if (const auto signal = signal_sent_to_self(image, frame.registers)) return HandledSignal{*signal, false};
  const auto& last = image.process().signal;
  const SignalInfo& info = frame.unchecked_info;
  if (last && info.sender_pid && is_core_signal(info.number) &&
      (info.number == last->number || last->number == signals::abort)) {
    return HandledSignal{info, false};
  }
  // Neither a fault nor this thread's own doing, so it came from outside; who sent it was not saved.
  if (last && re_raised) return HandledSignal{{.number = last->number}, false};
  // A handler runs with its own signal blocked.
  const std::uint64_t newly_blocked = blocked & ~frame.blocked_signals;
  const int number = std::countr_zero(newly_blocked) + 1;
  if (std::has_single_bit(newly_blocked) && is_core_signal(number)) return HandledSignal{{.number = number}, false};
  return std::nullopt;
}

}  // namespace inquest
