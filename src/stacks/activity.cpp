#include "stacks/activity.h"

#include <algorithm>

#include "base/text.h"
#include "signature/wait_functions.h"

namespace inquest {
namespace {

/// "MPI_Barrier" for PMPI_Barrier and for Fortran's mpi_barrier_; otherwise empty.
std::string mpi_call_named(std::string_view function) {
  std::string name = to_lower(function.substr(function.starts_with('P') || function.starts_with('p') ? 1 : 0));
  const bool is_binding = contains(function, "MPI_") || name.ends_with('_');
  if (!name.starts_with("mpi_") || !is_binding || name.size() < 6 || contains(name, "::")) return {};
  name.erase(name.find_last_not_of('_') + 1);
  return name.size() > 4 ? "MPI_" + std::string(1, static_cast<char>(std::toupper(name[4]))) + name.substr(5) : "";
}

}  // namespace

bool is_lock_function(std::string_view name) {
  return activity_of(name) == Activity::lock;
}

ThreadActivity what_is_it_doing(const ThreadTable& table, StackId stack) {
  const std::vector<FrameId>& frames = table.stack(stack);
  for (std::size_t i = frames.size(); i-- > 0;) {
    std::string call = mpi_call_named(table.frame(frames[i]).plain_name);
    if (!call.empty()) return {Activity::mpi, std::move(call), i + 1};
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
