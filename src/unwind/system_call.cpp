#include "unwind/system_call.h"

#include <algorithm>

#include "arch/aarch64_code.h"

namespace inquest {
namespace {

struct Convention {
  std::array<Register, 4> arguments;
  Register result;
  /// Holds the call's number throughout. On x86 a signal frame lacks it, and it is -1 outside a call.
  Register number;
  std::uint64_t futex, later_futex, restart;
};

const Convention& convention_of(const ProcessImage& image) {
  static constexpr Convention wide = {
      {x86_64::rdi, x86_64::rsi, x86_64::rdx, x86_64::r10}, x86_64::rax, x86_64::orig_rax, 202, 202, 219};
  static constexpr Convention narrow = {
      {x86_32::ebx, x86_32::ecx, x86_32::edx, x86_32::esi}, x86_32::eax, x86_32::orig_eax, 240, 422, 0};
  static constexpr Convention arm = {
      {aarch64::x0, aarch64::x1, aarch64::x2, aarch64::x3}, aarch64::x0, aarch64::x8, 98, 98, 128};
  const Cpu cpu = image.architecture().cpu;
  return cpu == Cpu::x86_64 ? wide : cpu == Cpu::x86_32 ? narrow : arm;
}

/// Whether the program counter is at the instruction that makes a system call, or just `after` it.
std::optional<bool> is_at_instruction(ProcessImage& image, const Registers& registers, bool after) {
  const Address pc = registers.or_zero(image.architecture().pc);
  const Cpu cpu = image.architecture().cpu;
  // The syscall instruction leaves its return address in rcx, except under qemu.
  if (cpu == Cpu::x86_64) {
    return registers.get(x86_64::rcx) == pc + (after ? 0 : 2) ||
           (image.is_code(pc) && image.value<std::uint16_t>(pc - (after ? 2 : 0)) == 0x050f);
  }
  if (!image.is_code(pc)) return false;
  if (cpu == Cpu::x86_32) {
    const auto code = image.value<std::uint16_t>(pc - (after ? 2 : 0));
    return code ? std::optional(*code == 0x80cd) : std::nullopt;
  }
  const auto code = image.value<aarch64::Word>(pc - (after ? aarch64::instruction_size : 0));
  return code ? std::optional(aarch64::is_system_call(*code)) : std::nullopt;
}

bool is_negative(std::uint64_t value, std::int32_t number) {
  return value == static_cast<std::uint64_t>(std::int64_t{number}) || value == static_cast<std::uint32_t>(number);
}

}  // namespace

std::optional<bool> is_in_system_call(ProcessImage& image, const Registers& registers) {
  if (image.architecture().is_x86()) {
    // qemu fills this register with whatever eax holds, so it can only rule a call out.
    const auto number = registers.get(convention_of(image).number);
    if (!number) return std::nullopt;
    if (is_negative(*number, -1)) return false;
  }
  // A call that is to be restarted has been wound back.
  const auto at = is_at_instruction(image, registers, false);
  return at == false ? is_at_instruction(image, registers, true) : at;
}

std::optional<SignalInfo> signal_sent_to_self(ProcessImage& image, const Registers& registers) {
  constexpr std::uint64_t aarch64_kill = 129, aarch64_tgkill = 131;
  const Convention& convention = convention_of(image);
  const Process& process = image.process();
  if (registers.get(convention.result) != 0U || is_at_instruction(image, registers, true) == false) return std::nullopt;
  const std::uint64_t second = registers.or_zero(convention.arguments[1]);
  bool to_thread = std::ranges::count(process.threads, static_cast<ThreadId>(second), &Thread::id) > 0;
  if (image.architecture().cpu == Cpu::aarch64) {
    // The result has replaced the pid, but the call's number is still there.
    to_thread = to_thread && registers.get(convention.number) == aarch64_tgkill;
    if (!to_thread && registers.get(convention.number) != aarch64_kill) return std::nullopt;
  } else if (registers.get(convention.arguments[0]) != process.pid) {
    return std::nullopt;
  }
  const auto third = static_cast<int>(registers.or_zero(convention.arguments[2]));
  if (to_thread && is_core_signal(third))
    return SignalInfo{.number = third, .code = signals::sent_by_tkill, .sender_pid = process.pid};
  if (!is_core_signal(static_cast<int>(second))) return std::nullopt;
  return SignalInfo{.number = static_cast<int>(second), .code = signals::sent_by_kill, .sender_pid = process.pid};
}

std::optional<FutexCall> futex_call(ProcessImage& image, const Registers& registers) {
  constexpr std::int32_t interrupted = -4;
  const Convention& convention = convention_of(image);
  const auto is_futex = [&](std::uint64_t number) {
    return number == convention.futex || number == convention.later_futex;
  };
  const std::uint64_t number = registers.get(convention.number).value_or(UINT64_MAX);
  bool waiting = is_futex(number) || number == convention.restart;
  if (!image.architecture().is_x86()) {
    waiting = waiting && is_in_system_call(image, registers) != false;
  } else if (is_negative(number, -1)) {
    // An interrupted call has either failed with EINTR, or been wound back so that it restarts.
    const std::uint64_t result = registers.or_zero(convention.result);
    waiting = (is_futex(result) && is_at_instruction(image, registers, false) == true) ||
              (is_negative(result, interrupted) && is_at_instruction(image, registers, true) == true);
  }
  if (!waiting) return std::nullopt;
  const auto argument = [&](std::size_t index) { return registers.or_zero(convention.arguments.at(index)); };
  return FutexCall{image.architecture().untagged(argument(0)), static_cast<std::uint32_t>(argument(1) & 0x7f),
                   static_cast<std::uint32_t>(argument(2)), argument(3) != 0};
}

}  // namespace inquest
