#include "stacks/hang/thread_culprits.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "base/text.h"
#include "stacks/activity.h"

namespace inquest {
namespace {

/// A join, a pipe or a child is waited for in any healthy program.
bool is_held_up(const Wait& wait) {
  return wait.is_for_lock() || wait.kind == Wait::Kind::barrier;
}

/// In an idle server, one worker may hold a lock while it waits for a request, and its twins wait for their turn.
bool is_leader_of(const WaitGraph& graph, const ThreadRow& holder, const ThreadRow& waiter) {
  const auto functions = [&](const ThreadRow& thread) {
    std::vector<std::string_view> names;
    for (const FrameRow* row : own_frames(graph.table, thread.stack)) names.emplace_back(row->plain_name);
    return names;
  };
  if (activity_of_thread(graph.table, holder) != Activity::io) return false;
  const std::vector<std::string_view> holders = functions(holder);
  for (const std::string_view name : functions(waiter)) {
    if (std::ranges::count(holders, name) == 0) return false;
    // The main thread may be a worker too, with more frames outside the workers' routine.
    if (name == holders.back()) break;
  }
  return true;
}

bool is_to_blame(const WaitGraph& graph, ThreadAt holder, const std::vector<std::size_t>& waiters) {
  const ThreadRow* row = graph.row_of(holder);
  const auto own = graph.wait_of(holder);
  // One that wants a lock itself is waiting for someone, though the lock may not say for whom.
  if (row == nullptr || (own && (graph.waits[*own].is_for_lock() || graph.waits[*own].is_between_ranks())))
    return false;
  if (graph.is_inert(holder.source) || row->state == 'D') return true;
  return std::ranges::any_of(waiters, [&](std::size_t node) {
    const ThreadRow* waiter = graph.row_of(graph.waiter(node));
    if (waiter == nullptr || waiter->state == 'T') return false;
    return row->state == 'T' || (waiter->stuck == true && !is_leader_of(graph, *row, *waiter));
  });
}

}  // namespace

std::string doing_in_words(const WaitGraph& graph, ThreadAt thread) {
  const ThreadRow* row = graph.row_of(thread);
  if (row == nullptr) return "has no stack";
  const std::string site = own_site(graph.table, row->stack);
  const auto node = graph.wait_of(thread);
  if (node && row->state != 'T' && row->state != 'D') {
    const Wait& wait = graph.waits[*node];
    if (wait.is_between_ranks() && !wait.peer)
      return fmt::format("is in {}, called from {}", call_in_words(wait), site);
    return fmt::format("is in {}, and waits for {}", site, wait_target(wait));
  }
  const Activity activity = activity_of_thread(graph.table, *row);
  const bool is_vague =
      (activity == Activity::unknown || activity == Activity::mpi) && row->state != 'T' && row->state != 'D';
  return is_vague ? "is in " + site : fmt::format("is {}, in {}", activity_in_words(activity, row->state), site);
}

void blame_threads(const WaitGraph& graph, const Paths& paths, Hang& hang) {
  std::set<ThreadAt> known;
  for (const Culprit& culprit : hang.culprits)
    known.insert({culprit.source.value_or(SIZE_MAX), culprit.thread.value_or(0)});
  for (const Victim& victim : hang.victims) known.insert({victim.wait.source, victim.wait.thread});
  std::map<ThreadAt, std::vector<std::size_t>> waiters_of;
  for (std::size_t node = 0; node < graph.waits.size(); ++node) {
    if (paths.cycle_of[node] || !graph.targets[node] || !graph.lasts(node) || !is_held_up(graph.waits[node])) continue;
    const std::size_t last = paths.last[node];
    waiters_of[graph.lasts(last) ? graph.targets[last].value_or(graph.waiter(last)) : graph.waiter(last)].push_back(
        node);
  }
  for (const auto& [holder, waiters] : waiters_of) {
    if (known.contains(holder) || !is_to_blame(graph, holder, waiters)) continue;
    const auto is_direct = [&](std::size_t node) { return graph.targets[node] == holder; };
    const auto direct = std::ranges::find_if(waiters, is_direct);
    const Source& source = graph.table.processes[holder.source].source;
    const bool holds = direct != waiters.end() && graph.waits[*direct].is_for_lock();
    hang.culprits.push_back(
        {holder.source, source.rank, holder.id, own_site(graph.table, graph.row_of(holder)->stack),
         fmt::format(
             "thread {}{} {}; {}{} for it", holder.id,
             graph.table.processes.size() > 1 ? " of " + (source.rank ? process_in_words(source) : source.name) : "",
             doing_in_words(graph, holder),
             holds ? fmt::format("it holds {}, and ", wait_target(graph.waits[*direct])) : "",
             counted(waiters.size(), "thread waits", "threads wait"))});
    for (const std::size_t node : waiters) {
      if (!known.contains(graph.waiter(node)))
        hang.victims.push_back({graph.waits[node], false, hang.culprits.size() - 1});
    }
  }
}

}  // namespace inquest
