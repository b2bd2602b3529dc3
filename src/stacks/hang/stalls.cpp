#include "stacks/hang/stalls.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "base/text.h"

namespace inquest {
namespace {

using enum Wait::Kind;

bool has_lost_owner(const Wait& wait) {
  return wait.holder == Wait::Holder::exited || wait.holder == Wait::Holder::forked;
}

std::optional<Stall> inert_process(const WaitGraph& graph, const Paths& paths, std::size_t source) {
  Stall stall{source};
  std::vector<Wait> conditions;
  std::set<ThreadAt> awaited;
  bool waits_for_others = false;
  const auto [first, last] = graph.nodes_of(source);
  for (std::size_t node = first; node < last; ++node) {
    if (const auto holder = graph.targets[node]; holder && graph.waits[node].is_for_lock()) awaited.insert(*holder);
  }
  for (std::size_t node = first; node < last; ++node) {
    const Wait& wait = graph.waits[node];
    if (paths.cycle_of[node] || has_lost_owner(wait)) return std::nullopt;
    const bool is_for_other_process = graph.targets[node] && graph.targets[node]->source != source;
    waits_for_others = waits_for_others || is_for_other_process || wait.kind == child;
    if (wait.kind != Wait::Kind::join && wait.kind != child && !is_for_other_process)
      (wait.kind == condition && !awaited.contains(graph.waiter(node)) ? conditions : stall.waits).push_back(wait);
  }
  // Idle workers wait on conditions, and so they are the cause only if nothing else is.
  if (stall.waits.empty() && !waits_for_others) stall.waits = std::move(conditions);
  if (stall.waits.empty()) return std::nullopt;
  const bool has_lock = std::ranges::any_of(
      stall.waits, [&](const Wait& wait) { return wait.is_for_lock() && wait.holder != Wait::Holder::thread; });
  stall.reason = fmt::format("{}, so no thread is left to {}.",
                             last - first == 1   ? "The only thread is blocked"
                             : last - first == 2 ? "Both threads are blocked"
                                                 : fmt::format("All {} threads are blocked", with_commas(last - first)),
                             has_lock ? "release these locks, which do not record their owners" : "end these waits");
  if (graph.table.processes[source].is_forked)
    stall.reason += " The process was made by fork, which copies a lock's state but not the parent's other threads.";
  return stall;
}

void add_lost_locks(const WaitGraph& graph, std::vector<Stall>& stalls) {
  std::map<std::pair<std::size_t, Address>, Stall> by_lock;
  for (std::size_t node = 0; node < graph.waits.size(); ++node) {
    const Wait& wait = graph.waits[node];
    if (!has_lost_owner(wait) || wait.timed) continue;
    Stall& stall = by_lock[{wait.source, wait.address}];
    stall.source = wait.source;
    stall.waits.push_back(wait);
    stall.reason = wait.holder == Wait::Holder::forked
                       ? "The lock was inherited across fork while it was held, so no thread is left to release it."
                       : "The lock's owner is gone, so no thread is left to release it.";
  }
  for (auto& [lock, stall] : by_lock) stalls.push_back(std::move(stall));
}

}  // namespace

std::vector<Stall> find_stalls(const WaitGraph& graph, const Paths& paths) {
  std::vector<Stall> stalls;
  add_lost_locks(graph, stalls);
  for (std::size_t source = 0; source < graph.table.processes.size(); ++source) {
    if (auto stall = graph.is_inert(source) ? inert_process(graph, paths, source) : std::nullopt)
      stalls.push_back(std::move(*stall));
  }
  for (const std::vector<std::size_t>& cycle : graph.paths(true).cycles) {
    if (paths.is_in_cycle[cycle.front()]) continue;
    Stall& stall = stalls.emplace_back(
        Stall{.source = graph.waits[cycle.front()].source,
              .reason = "These threads wait for each other in a cycle, but with time limits. It is a deadlock if they "
                        "try again without releasing their own locks.",
              .may_end = true});
    for (const std::size_t node : cycle) stall.waits.push_back(graph.waits[node]);
  }
  return stalls;
}

}  // namespace inquest
