#include "diagnose/handled_signal.h"

#include <bit>

namespace inquest {
namespace {

namespace traps {
constexpr std::uint64_t divide = 0, breakpoint = 3, invalid_opcode = 6, stack_segment = 12, protection = 13, page = 14,
                        x87 = 16, alignment = 17, simd = 19;
}

SignalInfo page_fault_signal(ProcessImage& image, const SignalFrame& frame) {
  const Address address = frame.page_fault_address;
  const SignalInfo& info = frame.unchecked_info;
  if ((info.number == signals::segv || info.number == signals::bus) && info.address == address) return info;
  constexpr std::uint64_t write_bit = 2, fetch_bit = 16;
  const Permission needed = (frame.error_code & fetch_bit) != 0   ? may_execute
                            : (frame.error_code & write_bit) != 0 ? may_write
                                                                  : may_read;
  const Mapping* mapping = image.mapping_at(address);
  if (mapping == nullptr) return {signals::segv, signals::segv_unmapped, address};
  if (mapping->allows(needed) && !mapping->path.empty()) return {signals::bus, signals::bus_no_page, address};
  return {signals::segv, signals::segv_forbidden, address};
}

/// The trap number is always saved, whereas the siginfo is written only for a handler that asked for it.
std::optional<SignalInfo> signal_of_trap(ProcessImage& image, const SignalFrame& frame) {
  const Address pc = frame.registers.or_zero(x86_64::rip);
  if (frame.trap_number == traps::breakpoint && image.value<std::uint8_t>(pc - 1) == 0xcc) {
    return SignalInfo{signals::trap, signals::sent_by_kernel};
  }
  if (!was_faulting(frame.registers)) return std::nullopt;
  switch (frame.trap_number) {
    case traps::page:
      return page_fault_signal(image, frame);
    case traps::protection:
      return SignalInfo{signals::segv, signals::sent_by_kernel};
    case traps::stack_segment:
      return SignalInfo{signals::bus, signals::sent_by_kernel};
    case traps::alignment:
      return SignalInfo{signals::bus, signals::bus_misaligned};
    case traps::invalid_opcode:
      return SignalInfo{signals::illegal, 2, pc};
    case traps::x87:
    case traps::simd:
      return frame.unchecked_info.address == pc ? frame.unchecked_info
                                                : SignalInfo{signals::arithmetic, std::nullopt, pc};
    case traps::divide: {
      // Zero is also the trap number of a thread that has never trapped.
      const auto instruction = image.instruction_at(pc);
      const auto& last = image.process().signal;
      if (instruction ? instruction->operation != Operation::divide : !last || last->number != signals::arithmetic)
        break;
      return SignalInfo{signals::arithmetic, signals::integer_divide, pc};
    }
    default:
      break;
  }
  return std::nullopt;
}

/// A signal that a thread sends itself arrives as the system call returns, with its arguments still in place.
std::optional<SignalInfo> signal_sent_to_self(ProcessImage& image, const Registers& registers) {
  using namespace x86_64;
  const ThreadId pid = image.process().pid;
  // The syscall instruction leaves its return address in rcx.
  if (registers.get(rcx) != registers.get(rip) || registers.get(rax) != 0U || registers.get(rdi) != pid)
    return std::nullopt;
  for (const Thread& thread : image.process().threads) {
    if (registers.get(rsi) == thread.id && is_core_signal(static_cast<int>(registers.or_zero(rdx)))) {
      return SignalInfo{
          .number = static_cast<int>(registers.or_zero(rdx)), .code = signals::sent_by_tkill, .sender_pid = pid};
    }
  }
  const auto number = static_cast<int>(registers.or_zero(rsi));
  if (!is_core_signal(number)) return std::nullopt;
  return SignalInfo{.number = number, .code = signals::sent_by_kill, .sender_pid = pid};
}

}  // namespace

bool was_faulting(const Registers& registers) {
  constexpr std::uint64_t resume_flag = 1 << 16;
  return (registers.or_zero(x86_64::eflags) & resume_flag) != 0;
}

std::optional<HandledSignal> identify_fatal_signal(ProcessImage& image, const SignalFrame& frame, bool re_raised,
                                                   std::uint64_t blocked) {
  if (const auto signal = signal_of_trap(image, frame)) return HandledSignal{*signal, true};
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
