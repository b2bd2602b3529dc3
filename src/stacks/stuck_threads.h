#pragma once

#include <cstdint>
#include <unordered_map>

#include "stacks/thread_table.h"

namespace inquest {

/// Compares successive samples of live processes, to find the threads that make no progress.
class StuckThreadDetector {
 public:
  /// Sets `stuck` on each thread of `process`: true if the thread has not changed since sample 1.
  void add_sample(ThreadId pid, int sample, ProcessRow& process);

 private:
  struct ThreadState {
    StackId stack = 0;
    std::int64_t sleeps = 0;
    std::int64_t cpu_ticks = 0;
    int unchanged_samples = 0;
  };

  std::unordered_map<ThreadId, ThreadState> previous_;
};

}  // namespace inquest
