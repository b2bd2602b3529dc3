#include "stacks/activity.h"

#include <algorithm>

#include "base/text.h"
#include "signature/function_name.h"
#include "signature/wait_functions.h"

namespace inquest {

bool is_lock_function(std::string_view name) {
  return activity_of(name) == Activity::lock;
}

Activity activity_of_thread(const ThreadTable& table, const ThreadRow& thread) {
  const Activity by_names = what_is_it_doing(table, thread.stack).activity;
  const bool is_known = by_names != Activity::running && by_names != Activity::unknown;
  return by_names == Activity::mpi || (is_known && !thread.is_activity_certain)
             ? by_names
             : thread.stated_activity.value_or(by_names);
}

std::vector<const FrameRow*> own_frames(const ThreadTable& table, StackId stack, const RuntimeFrames& runtime) {
  std::vector<const FrameRow*> native, interpreted;
  const std::span<const FrameId> frames = table.stack(stack);
  const ThreadActivity doing = what_is_it_doing(table, stack);
  for (const FrameId id : frames.subspan(doing.call ? doing.own_start : 0)) {
    const FrameRow& row = table.frame(id);
    if (!is_waiting_library(row.frame) && !runtime.matches(row.frame) && row.frame.function != signal_frame_name)
      (row.frame.is_interpreted() ? interpreted : native).push_back(&row);
  }
  return interpreted.empty() ? native : interpreted;
}

std::string own_site(const ThreadTable& table, StackId stack, const RuntimeFrames& runtime) {
  const std::vector<const FrameRow*> own = own_frames(table, stack, runtime);
  const std::vector<FrameId>& frames = table.stack(stack);
  // A thread of a Python library has no frame of the program's.
  const auto python = std::ranges::find_if(frames, [&](FrameId id) { return table.frame(id).frame.is_interpreted(); });
  if (python != frames.end() && (own.empty() || !own.front()->frame.is_interpreted()))
    return site_label(table.frame(*python).frame);
  return !own.empty() ? site_label(own.front()->frame) : frames.empty() ? "" : site_label(table.frame(frames[0]).frame);
}

ThreadActivity what_is_it_doing(const ThreadTable& table, StackId stack) {
  const std::vector<FrameId>& frames = table.stack(stack);
  for (std::size_t i = frames.size(); i-- > 0;) {
    const FrameRow& row = table.frame(frames[i]);
    if (const auto call = parallel_call_of(row.frame, row.plain_name)) return {Activity::mpi, call->name, i + 1, call};
  }
  ThreadActivity doing;
  for (const FrameId id : frames) {
    const std::string& name = table.frame(id).plain_name;
    const auto activity = name.empty() ? Activity::unknown : activity_of(name);
    if (!activity) break;
    if (doing.activity == Activity::unknown) doing.activity = *activity;
    ++doing.own_start;
  }
  // Only the slow path of a lock function waits; a thread whose top frame is the function itself is running.
  const bool on_fast_path =
      doing.activity == Activity::lock && matches_wildcards("pthread_mutex_*", table.frame(frames.front()).plain_name);
  // An interpreter's frame does not show what the native code under it is doing.
  const bool is_in_own_code =
      doing.own_start == 0 && !frames.empty() && !table.frame(frames.front()).frame.is_interpreted();
  if (on_fast_path || is_in_own_code) doing.activity = Activity::running;
  return doing;
}

}  // namespace inquest
