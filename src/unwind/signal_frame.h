#pragma once

#include <optional>
#include <vector>

#include "dump/process_image.h"

namespace inquest {

/// What the kernel pushes when it calls a signal handler. It stays on the stack, dead, after the handler returns.
struct SignalFrame {
  /// The stack pointer on entry to the handler.
  Address address = 0;
  /// Of the interrupted code.
  Registers registers;
  std::uint64_t blocked_signals = 0;
  /// These three describe the thread's last CPU exception, which may be older than this signal.
  /// On AArch64 the trap number is the exception's class, and the error code its whole syndrome.
  std::uint64_t trap_number = 0;
  std::uint64_t error_code = 0;
  Address page_fault_address = 0;
  /// The kernel fills this in only for a handler installed with SA_SIGINFO; otherwise it is whatever was there.
  SignalInfo unchecked_info;
};

/// Whether the code at `address` is the return from a signal handler. It is known by its bytes, as musl's has no CFI.
bool is_signal_trampoline(ProcessImage& image, Address address);

/// Nothing unless the memory at `address` has the marks of a signal frame.
std::optional<SignalFrame> read_signal_frame(ProcessImage& image, Address address);

/// The frame that a handler returns through, given the registers with which it reaches the trampoline.
std::optional<SignalFrame> signal_frame_at_trampoline(ProcessImage& image, const Registers& registers);

/// The signal frames that start in the top 64 KiB of `range`, highest first.
std::vector<SignalFrame> find_signal_frames(ProcessImage& image, Range range);

}  // namespace inquest
