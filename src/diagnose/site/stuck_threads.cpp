#include "diagnose/site/stuck_threads.h"

#include <algorithm>
#include <array>

#include "arch/system_call.h"
#include "base/text.h"
#include "signature/function_name.h"
#include "signature/wait_functions.h"

namespace inquest {
namespace {

/// How likely a thread is to be what a watchdog waited for, likeliest first.
enum class State : std::uint8_t { running, in_io, on_a_lock, idle };

State state_of(const Crash& crash, const RawStack& stack, const std::vector<Frame>& frames) {
  for (const Frame& frame : frames) {
    const std::string name(public_name(bare_name(frame.function)));
    const auto activity = name.empty() ? Activity::unknown : activity_of(name);
    if (!activity) break;
    if (activity == Activity::unknown) continue;
    constexpr auto event_waits = std::to_array<std::string_view>({"poll", "select", "accept", "getevents", "uring"});
    const bool waits_for_work =
        std::ranges::any_of(event_waits, [&](std::string_view part) { return contains(name, part); });
    return activity == Activity::lock                    ? State::on_a_lock
           : activity == Activity::io && !waits_for_work ? State::in_io
                                                         : State::idle;
  }
  return is_in_system_call(crash.image, stack.frames.front().registers) == false ? State::running : State::idle;
}

}  // namespace

void blame_stuck_threads(const Crash& crash, Diagnosis& diagnosis) {
  constexpr std::size_t max_functions = 3;
  if (state_of(crash, crash.fault.stack, crash.frames) != State::idle) return;
  State best = State::idle;
  std::vector<Frame> stuck;
  std::vector<std::string> threads;
  for (std::size_t i = 0; i < crash.all_stacks.size(); ++i) {
    const Thread& thread = crash.image.process().threads[i];
    const std::vector<Frame> frames =
        i != crash.fault.thread ? crash.thread_frames.name(thread, crash.all_stacks[i]) : std::vector<Frame>();
    const Frame* own = crash.runtime_frames.innermost_own(frames);
    const State state = own != nullptr && !crash.runtime_frames.matches(*own)
                            ? state_of(crash, crash.all_stacks[i], frames)
                            : State::idle;
    if (state == State::idle || state > best) continue;
    if (std::exchange(best, state) != state) {
      stuck.clear();
      threads.clear();
    }
    stuck.push_back(*own);
    threads.push_back(std::to_string(thread.id));
  }
  const std::vector<std::string> functions = distinct_labels(stuck);
  if (functions.empty() || functions.size() > max_functions) return;
  diagnosis.site_frames = std::move(stuck);
  diagnosis.evidence.push_back(fmt::format(
      "The thread that took the signal was idle. {} {} {} {} in {}, so the crash is filed there.",
      threads.size() == 1 ? "Thread" : "Threads", list_in_words(threads, 3), threads.size() == 1 ? "was" : "were",
      best == State::running ? "running"
      : best == State::in_io ? "blocked on input or output"
                             : "waiting for a lock",
      list_in_words(functions)));
}

}  // namespace inquest
