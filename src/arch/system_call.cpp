#include "arch/system_call.h"

#include <algorithm>

namespace inquest {
namespace {

constexpr std::int32_t eintr = 4;

/// Whether a register of either width holds this negative number.
bool holds_negative(std::uint64_t value, std::int32_t number) {
  return value == static_cast<std::uint64_t>(std::int64_t{number}) || value == static_cast<std::uint32_t>(number);
}

}  // namespace

std::optional<bool> is_in_system_call(ProcessView& view, const Registers& registers) {
  const Architecture& architecture = view.architecture();
  if (architecture.system_calls.number_is_saved_by_kernel) {
    // qemu does not maintain the saved number, so the number can rule a call out but cannot prove one.
    const auto number = registers.get(architecture.system_calls.number);
    if (!number) return std::nullopt;
    if (holds_negative(*number, -1)) return false;
  }
  // To restart a call, the kernel moves the program counter back to the instruction.
  const auto at = architecture.is_at_system_call(view, registers, false);
  return at == false ? architecture.is_at_system_call(view, registers, true) : at;
}

bool was_interrupted_in_system_call(ProcessView& view, const Registers& registers) {
  const Architecture& architecture = view.architecture();
  const SystemCallConvention& calls = architecture.system_calls;
  const std::uint64_t result = registers.or_zero(calls.result);
  if (!calls.number_is_saved_by_kernel) {
    return architecture.is_at_system_call(view, registers, false) == true ||
           (holds_negative(result, -eintr) && architecture.is_at_system_call(view, registers, true) == true);
  }
  // ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND and ERESTART_RESTARTBLOCK, in Linux's include/linux/errno.h.
  constexpr std::array interruptions = {eintr, 512, 513, 514, 516};
  return !holds_negative(registers.get(calls.number).value_or(UINT64_MAX), -1) &&
         std::ranges::any_of(interruptions, [&](std::int32_t code) { return holds_negative(result, -code); });
}

std::optional<SignalInfo> signal_sent_to_self(ProcessView& view, const Registers& registers) {
  const SystemCallConvention& calls = view.architecture().system_calls;
  const Process& process = view.process();
  if (registers.get(calls.result) != 0U || view.architecture().is_at_system_call(view, registers, true) == false)
    return std::nullopt;

  // The calls are kill(pid, signal) and tgkill(pid, thread, signal).
  const std::uint64_t second = registers.or_zero(calls.arguments[1]);
  bool to_thread = std::ranges::count(process.threads, static_cast<ThreadId>(second), &Thread::id) > 0;
  if (calls.result == calls.arguments[0]) {
    // The result has replaced the pid, so the call's number must identify the call instead.
    to_thread = to_thread && registers.get(calls.number) == calls.tgkill;
    if (!to_thread && registers.get(calls.number) != calls.kill) return std::nullopt;
  } else if (registers.get(calls.arguments[0]) != process.pid) {
    return std::nullopt;
  }
  const auto third = static_cast<int>(registers.or_zero(calls.arguments[2]));
  if (to_thread && is_core_signal(third))
    return SignalInfo{.number = third, .code = signals::sent_by_tkill, .sender_pid = process.pid};
  if (!is_core_signal(static_cast<int>(second))) return std::nullopt;
  return SignalInfo{.number = static_cast<int>(second), .code = signals::sent_by_kill, .sender_pid = process.pid};
}

std::optional<FutexCall> futex_call(ProcessView& view, const Registers& registers) {
  constexpr std::uint64_t futex_command_bits = 0x7f, futex_private_flag = 0x80;
  const Architecture& architecture = view.architecture();
  const SystemCallConvention& calls = architecture.system_calls;
  const auto is_futex = [&](std::uint64_t number) { return number == calls.futex || number == calls.futex_time64; };
  const std::uint64_t number = registers.get(calls.number).value_or(UINT64_MAX);
  bool waiting = is_futex(number) || number == calls.restart_syscall;
  if (!calls.number_is_saved_by_kernel) {
    waiting = waiting && is_in_system_call(view, registers) != false;
  } else if (holds_negative(number, -1)) {
    // A call that a signal interrupted has either been set up to restart, with its number back in the result register,
    // or has failed with EINTR.
    const std::uint64_t result = registers.or_zero(calls.result);
    waiting = (is_futex(result) && architecture.is_at_system_call(view, registers, false) == true) ||
              (holds_negative(result, -eintr) && architecture.is_at_system_call(view, registers, true) == true);
  }
  if (!waiting) return std::nullopt;
  const auto argument = [&](std::size_t index) { return registers.or_zero(calls.arguments.at(index)); };
  return FutexCall{architecture.untagged(argument(0)), static_cast<std::uint32_t>(argument(1) & futex_command_bits),
                   static_cast<std::uint32_t>(argument(2)), argument(3) != 0 || number == calls.restart_syscall,
                   (argument(1) & futex_private_flag) == 0};
}

}  // namespace inquest
