#include "stacks/hang/explain.h"

#include <algorithm>

#include "stacks/hang/rank_culprits.h"
#include "stacks/hang/stalls.h"
#include "stacks/hang/thread_culprits.h"
#include "waits/deadlocks.h"

namespace inquest {
namespace {

std::optional<bool> do_ranks_move(const WaitGraph& graph, const std::vector<RankState>& ranks) {
  const auto course_of = [&](const RankState& rank) {
    return rank.node && rank.is_in_call ? graph.waits[*rank.node].course : Wait::Course::unknown;
  };
  if (std::ranges::count(ranks, Wait::Course::passing, course_of) > 0) return true;
  // Only --samples sets `stuck`; the second sample that confirms a wait is too soon after the first.
  const bool were_sampled = !ranks.empty() && ranks.front().row != nullptr && ranks.front().row->stuck.has_value();
  return were_sampled && std::ranges::count(ranks, Wait::Course::unknown, course_of) == 0 ? std::optional(false)
                                                                                          : std::nullopt;
}

}  // namespace

Hang explain_hang(const WaitGraph& graph) {
  const Paths paths = graph.paths(false);
  const std::vector<RankState> ranks = states_of_ranks(graph);
  Hang hang{.deadlocks = deadlocks_of(graph.waits, paths),
            .stalls = find_stalls(graph, paths),
            .ranks = call_the_roll(graph, ranks),
            .do_ranks_move = do_ranks_move(graph, ranks)};
  hang.summary = summarise_ranks(graph, ranks, hang.ranks);
  for (std::size_t node = 0; node < graph.waits.size(); ++node) {
    if (const auto cycle = paths.cycle_of[node]; cycle && !paths.is_in_cycle[node])
      hang.victims.push_back({graph.waits[node], true, *cycle});
  }
  blame_ranks(graph, paths, ranks, hang);
  blame_threads(graph, paths, hang);
  return hang;
}

}  // namespace inquest
