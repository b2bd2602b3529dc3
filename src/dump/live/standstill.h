#pragma once

#include <vector>

#include "arch/architecture.h"
#include "model/case.h"

namespace inquest {

/// What is read while the process is stopped, so that its stacks and locks are consistent with each other.
struct Standstill {
  std::vector<Thread> threads;
  std::vector<MemoryBlock> memory;
  /// What was not copied of stacks whose end is not known.
  std::vector<Range> left_out;
  /// Threads that would not stop, being in uninterruptible sleep.
  std::vector<ThreadId> unstopped;
};

/// Stops all threads, copies their registers and stacks, and lets them go. It uses PTRACE_SEIZE and no signal, so the
/// kernel resumes the process if this one dies.
Standstill take_standstill(ThreadId pid, const Architecture& architecture, const std::vector<Mapping>& mappings);

}  // namespace inquest
