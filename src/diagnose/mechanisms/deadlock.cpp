#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "diagnose/rules.h"
#include "runtime/thread_waits.h"
#include "signature/function_name.h"
#include "unwind/symbolize.h"
#include "waits/deadlocks.h"

namespace inquest {

std::optional<Diagnosis> rules::deadlock(const Crash& crash) {
  if (crash.fault.by_instruction) return std::nullopt;
  const Process& process = crash.image.process();
  std::vector<std::optional<FutexCall>> calls;
  calls.reserve(crash.all_stacks.size());
  for (const RawStack& stack : crash.all_stacks) calls.push_back(futex_call_in(crash.image, stack));
  const std::vector<Deadlock> deadlocks = find_deadlocks(find_waits(crash.image, *crash.runtimes.libc, calls));
  if (deadlocks.empty()) return std::nullopt;
  const Deadlock& found = deadlocks.front();
  // A process that ended itself has its own reason, unless the signal was aimed at a thread in the cycle.
  const bool signalled_in_cycle = std::any_of(found.cycle.begin(), found.cycle.end(), [&](const Wait& wait) {
    return wait.thread == process.threads[crash.fault.thread].id;
  });
  if (crash.fault.signal && crash.fault.signal->sender_pid == process.pid && !signalled_in_cycle) return std::nullopt;

  Diagnosis diagnosis{.mechanism = mechanisms::deadlock};
  std::unordered_map<ThreadId, const RawStack*> stack_of;
  for (std::size_t i = 0; i < calls.size(); ++i) stack_of.try_emplace(process.threads[i].id, &crash.all_stacks[i]);
  for (const Wait& wait : found.cycle) {
    std::vector<Frame> frames = symbolize(crash.image, stack_of.at(wait.thread)->frames);
    // Drop the frames of any signal handler, such as a watchdog's, that interrupted the wait.
    const auto handler = std::find_if(frames.rbegin(), frames.rend(),
                                      [](const Frame& frame) { return frame.function == signal_frame_name; });
    frames.erase(frames.begin(), handler.base());
    const Frame* own = crash.runtime_frames.innermost_own(frames);
    if (own != nullptr) diagnosis.site_frames.push_back(*own);
    diagnosis.evidence.push_back(fmt::format(
        "Thread {}, in {}, waits for {}{}.", wait.thread, own != nullptr ? site_label(*own) : "", wait_target(wait),
        wait.kind == Wait::Kind::join ? "" : fmt::format(", which thread {} holds", wait.owner)));
  }
  diagnosis.summary = found.cycle.size() == 1
                          ? "A thread waits for a lock that it holds itself."
                          : fmt::format("{} threads wait for each other in a cycle.", found.cycle.size());
  if (!found.queued.empty())
    diagnosis.evidence.push_back(
        fmt::format("{} queued behind the cycle.", counted(found.queued.size(), "more thread is", "more threads are")));
  if (deadlocks.size() > 1)
    diagnosis.evidence.push_back(
        fmt::format("There are {} cycles in all; `inquest stacks` lists them.", deadlocks.size()));
  return diagnosis;
}

}  // namespace inquest
