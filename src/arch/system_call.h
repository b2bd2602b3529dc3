#pragma once

// Reads Linux's system calls from a thread's registers, by the CPU's SystemCallConvention.

#include <optional>

#include "arch/process_view.h"

namespace inquest {

/// Whether the thread stopped in a system call; nothing if the dump cannot tell.
std::optional<bool> is_in_system_call(ProcessView& view, const Registers& registers);

/// The signal that a thread has just sent to its own process. Such a signal arrives as kill or tgkill returns, when
/// the arguments are still in their registers.
std::optional<SignalInfo> signal_sent_to_self(ProcessView& view, const Registers& registers);

/// Whether the thread was asleep in a system call when it was stopped, rather than just leaving one.
bool was_interrupted_in_system_call(ProcessView& view, const Registers& registers);

struct FutexCall {
  Address address = 0;
  std::uint32_t operation = 0;
  std::uint32_t expected = 0;
  bool timed = false;
  /// Another process may wake it.
  bool is_shared = false;
};

/// The futex call that a thread is in, or was in when a signal came.
std::optional<FutexCall> futex_call(ProcessView& view, const Registers& registers);

}  // namespace inquest
