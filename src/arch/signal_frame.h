#pragma once

#include "model/process.h"

namespace inquest {

class ProcessView;

/// What the kernel pushes when it calls a signal handler. It stays in the unused stack after the handler returns.
struct SignalFrame {
  /// The stack pointer on entry to the handler.
  Address address = 0;
  /// The registers of the interrupted code.
  Registers registers;
  std::uint64_t blocked_signals = 0;

  /// These three describe the thread's last CPU exception, which may be older than this signal. Only the CPU's own file
  /// interprets them.
  std::uint64_t trap_number = 0;
  std::uint64_t error_code = 0;
  Address page_fault_address = 0;

  /// The kernel writes this only for a handler installed with SA_SIGINFO; otherwise it is stale stack content.
  SignalInfo unchecked_info;
};

/// The signal that Linux sends for a page fault at `address`: `info` if it agrees, else what the mappings imply.
SignalInfo page_fault_signal(const ProcessView& view, const SignalInfo& info, Address address, Permission needed);

}  // namespace inquest
