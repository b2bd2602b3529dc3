#include "diagnose/fault/handled_signal.h"

#include <bit>

#include "arch/system_call.h"

namespace inquest {

std::optional<HandledSignal> identify_fatal_signal(ProcessImage& image, const SignalFrame& frame, bool re_raised,
                                                   std::uint64_t blocked) {
  if (const auto signal = image.architecture().fault_signal(image, frame)) return HandledSignal{*signal, true};
  if (const auto signal = signal_sent_to_self(image, frame.registers)) return HandledSignal{*signal, false};
  const auto& last = image.process().signal;
  const SignalInfo& info = frame.unchecked_info;
  if (last && info.sender_pid && is_core_signal(info.number) &&
      (info.number == last->number || last->number == signals::abort)) {
    return HandledSignal{info, false};
  }
  // The thread neither faulted nor raised the signal, so it came from outside. The sender was not saved.
  if (last && re_raised) return HandledSignal{{.number = last->number}, false};
  // A handler runs with its own signal blocked.
  const std::uint64_t newly_blocked = blocked & ~frame.blocked_signals;
  const int number = std::countr_zero(newly_blocked) + 1;
  if (std::has_single_bit(newly_blocked) && is_core_signal(number)) return HandledSignal{{.number = number}, false};
  return std::nullopt;
}

}  // namespace inquest
