#include "stacks/stuck_threads.h"

#include "dump/live/proc.h"

namespace inquest {
namespace {

/// Stopping and resuming a thread to sample it adds a few sleeps, and perhaps a tick.
constexpr std::int64_t max_sleeps_from_sampling = 3;
constexpr std::int64_t max_ticks_from_sampling = 1;

}  // namespace

void StuckThreadDetector::add_sample(ThreadId pid, int sample, ProcessRow& process) {
  for (ThreadRow& thread : process.threads) {
    const ThreadId id = thread.id.value_or(0);
    ThreadState now{thread.stack, read_status(pid, id).sleeps, read_cpu_ticks(pid, id)};
    if (const auto found = previous_.find(id); found != previous_.end()) {
      // A loop can show the same stack in every sample, but it will have used the CPU or slept again.
      const ThreadState& before = found->second;
      if (before.stack == now.stack && now.sleeps - before.sleeps <= max_sleeps_from_sampling &&
          now.cpu_ticks - before.cpu_ticks <= max_ticks_from_sampling) {
        now.unchanged_samples = before.unchanged_samples + 1;
      }
    }
    thread.stuck = now.unchanged_samples == sample - 1;
    previous_[id] = now;
  }
}

}  // namespace inquest
