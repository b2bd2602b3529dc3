#pragma once

// Linux's system calls, as a thread's registers show them on each CPU.

#include <optional>

#include "dump/process_image.h"

namespace inquest {

/// Whether the thread stopped at a system call, rather than in code of its own; nothing if the dump does not show.
std::optional<bool> is_in_system_call(ProcessImage& image, const Registers& registers);

/// The signal that a thread has just sent to its own process. It arrives as the call returns, with the arguments still
/// in place.
std::optional<SignalInfo> signal_sent_to_self(ProcessImage& image, const Registers& registers);

struct FutexCall {
  Address address = 0;
  std::uint32_t operation = 0;
  std::uint32_t expected = 0;
  bool timed = false;
};

/// The futex call that a thread is in, or was in when a signal came.
std::optional<FutexCall> futex_call(ProcessImage& image, const Registers& registers);

}  // namespace inquest
