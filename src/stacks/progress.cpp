#include "stacks/progress.h"

#include <algorithm>

#include "dump/live/proc.h"
#include "stacks/activity.h"

namespace inquest {
namespace {

/// Stopping and resuming a thread to sample it adds a few sleeps, and perhaps a tick.
constexpr std::int64_t max_sleeps_from_sampling = 3;
constexpr std::int64_t max_ticks_from_sampling = 1;

bool polls(const Wait& wait) {
  return wait.is_between_ranks() || wait.kind == Wait::Kind::spin_lock;
}

std::string place_of(const ThreadTable& table, StackId stack, bool with_lines) {
  std::string place;
  for (const FrameRow* own : own_frames(table, stack))
    place += with_lines ? fmt::format("{} {} {}\n", own->plain_name, own->frame.line, own->frame.address.value_or(0))
                        : own->plain_name + '\n';
  return place;
}

}  // namespace

bool needs_second_sample(const Wait& wait, ThreadId pid) {
  const bool is_for_other = std::ranges::any_of(wait.processes, [&](ThreadId other) { return other != pid; });
  return polls(wait) || wait.holder == Wait::Holder::other_process || (is_for_other && wait.kind != Wait::Kind::child);
}

Wait::Course ProgressMeter::course_of(const Wait& wait, const ThreadRow& thread, const History& history) {
  using enum Wait::Course;
  if (history.has_moved) return passing;
  if (history.watch) return history.watch->was_reached() ? passing : never_returned;
  if (history.is_stuck) return never_returned;
  // Some MPI libraries sleep between polls, but a thread that waits in the kernel wakes only when its wait has ended.
  return polls(wait) && (wait.return_address != 0 || thread.state == 'R') ? same_call : passing;
}

void ProgressMeter::add_sample(const ThreadTable& table, int sample, ProcessRow& process) {
  std::unordered_map<ThreadId, Wait*> waits;
  for (Wait& wait : process.waits) waits[wait.thread] = &wait;
  for (ThreadRow& thread : process.threads) {
    const ThreadId id = thread.id.value_or(0);
    Wait* wait = waits[id];
    const bool is_polling = wait != nullptr && polls(*wait);
    // A lock that was inlined has many addresses.
    std::string place = is_polling ? wait_target(*wait) + place_of(table, thread.stack, wait->is_between_ranks())
                        : thread.state == 'R' ? place_of(table, thread.stack, false)
                                              : std::to_string(thread.stack);
    const std::int64_t sleeps = read_status(process.pid, id).sleeps, cpu_ticks = read_stat(process.pid, id).cpu_ticks;
    History& history = histories_[id];
    if (++history.samples > 1) {
      // A loop can show the same stack in every sample, but it will have used the CPU or slept again.
      history.has_woken = history.has_woken || sleeps - history.sleeps > max_sleeps_from_sampling;
      history.has_moved = history.has_moved || place != history.place;
      history.is_stuck = history.is_stuck && thread.stack == history.stack && !history.has_woken &&
                         cpu_ticks - history.cpu_ticks <= max_ticks_from_sampling;
    } else if (is_polling && wait->return_address != 0) {
      history.watch = ReturnWatch::start(id, wait->return_address);
    }
    if (history.samples < sample) std::tie(history.has_moved, history.is_stuck) = std::pair(true, false);
    std::tie(history.stack, history.place, history.sleeps, history.cpu_ticks) =
        std::tuple(thread.stack, std::move(place), sleeps, cpu_ticks);
    if (sample == 1) continue;
    thread.stuck = history.is_stuck;
    thread.no_progress = !history.has_moved && !history.has_woken;
    const bool is_judged = wait != nullptr && (needs_second_sample(*wait, process.pid) || !wait->processes.empty());
    if (!is_judged || wait->course == Wait::Course::passing) continue;
    wait->course = course_of(*wait, thread, history);
    thread.no_progress = wait->course != Wait::Course::passing;
  }
}

}  // namespace inquest
