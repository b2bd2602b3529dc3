#pragma once

#include <unordered_map>

#include "dump/live/return_watch.h"
#include "stacks/thread_table.h"

namespace inquest {

/// Compares successive samples of live processes, to find the threads that make no progress.
class ProgressMeter {
 public:
  /// Sets `stuck` and `no_progress` on each thread, and the course of its wait, by all the samples since number 1.
  void add_sample(const ThreadTable& table, int sample, ProcessRow& process);

 private:
  struct History {
    int samples = 0;
    StackId stack = 0;
    /// The call that it waits in and where from, or else the program's functions on its stack.
    std::string place;
    std::int64_t sleeps = 0;
    std::int64_t cpu_ticks = 0;
    bool is_stuck = true;
    bool has_woken = false;
    bool has_moved = false;
    std::optional<ReturnWatch> watch;
  };

  static Wait::Course course_of(const Wait& wait, const ThreadRow& thread, const History& history);

  std::unordered_map<ThreadId, History> histories_;
};

/// Whether one sample cannot show that the wait lasts: the thread polls, or waits for a process that is read later.
bool needs_second_sample(const Wait& wait, ThreadId pid);

}  // namespace inquest
