#include "stacks/hang/rank_culprits.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "base/text.h"
#include "stacks/activity.h"
#include "stacks/hang/thread_culprits.h"

namespace inquest {
namespace {

class RankJudge {
 public:
  RankJudge(const WaitGraph& graph, const Paths& paths, const std::vector<RankState>& ranks, Hang& hang)
      : graph_(graph), paths_(paths), ranks_(ranks), hang_(hang), few_(std::max<std::size_t>(1, ranks.size() / 4)) {
    for (const RankState& rank : ranks) {
      if (rank.node && rank.is_in_call && !rank.is_frozen()) waiters_.push_back(*rank.node);
    }
    for (const std::size_t node : waiters_) {
      if (const auto target = graph_.targets[node]) awaited_.insert(target->source);
      if (may_wait_for_anyone(node)) ++waiting_for_anyone_;
    }
  }

  void judge() {
    const auto is_passing = [&](std::size_t node) { return !graph_.lasts(node); };
    if (waiters_.empty() || std::ranges::any_of(waiters_, is_passing)) return;
    const std::size_t first_culprit = hang_.culprits.size();
    std::optional<std::size_t> deadlock = deadlock_among_ranks();
    const bool is_any_outside = !blame_those_outside(deadlock);
    if (!deadlock && hang_.culprits.size() == first_culprit && !is_any_outside) {
      hang_.ranks.missing.empty() ? blame_those_that_differ() : blame_the_missing();
    }
    if (deadlock || hang_.culprits.size() > first_culprit) add_victims(deadlock, first_culprit);
  }

 private:
  /// A collective on another communicator has members that are not known.
  bool may_wait_for_anyone(std::size_t node) const {
    const Wait& wait = graph_.waits[node];
    return !wait.peer && (wait.name.empty() || wait.name == world_communicator);
  }
  const Source& source_of(const RankState& rank) const { return graph_.table.processes[rank.thread.source].source; }

  std::optional<std::size_t> deadlock_among_ranks() const {
    for (const RankState& rank : ranks_) {
      if (const auto cycle = rank.node ? paths_.cycle_of[*rank.node] : std::nullopt) return cycle;
    }
    return std::nullopt;
  }

  /// The rank waits for a lock of another rank, which waits in a collective that needs the first.
  bool close_cycle_through_collective(const RankState& rank, std::size_t start, std::optional<std::size_t>& deadlock) {
    const std::size_t last = paths_.last[start];
    const Wait& end = graph_.waits[last];
    if (end.kind != Wait::Kind::collective || end.name != world_communicator || end.source == rank.thread.source)
      return false;
    if (!closed_.insert(last).second) return true;
    Deadlock cycle{rank.thread.source};
    for (std::optional<std::size_t> node = start; node && in_cycles_.insert(*node).second;) {
      cycle.cycle.push_back(graph_.waits[*node]);
      const auto target = graph_.targets[*node];
      node = target && *node != last ? graph_.wait_of(*target) : std::nullopt;
    }
    deadlock = hang_.deadlocks.size();
    hang_.deadlocks.push_back(std::move(cycle));
    return true;
  }

  /// Returns whether every rank is waiting in a call.
  bool blame_those_outside(std::optional<std::size_t>& deadlock) {
    std::vector<const RankState*> frozen, busy;
    for (const RankState& rank : ranks_) {
      if (rank.is_frozen()) frozen.push_back(&rank);
      if (rank.is_frozen() || rank.is_in_call) continue;
      if (rank.node && (paths_.cycle_of[*rank.node] || close_cycle_through_collective(rank, *rank.node, deadlock)))
        continue;
      // One that waits for another rank's lock is that rank's victim.
      const auto holder = rank.node && graph_.lasts(*rank.node) ? graph_.targets[*rank.node] : std::nullopt;
      if (!holder || holder->source == rank.thread.source || !graph_.table.processes[holder->source].source.rank)
        busy.push_back(&rank);
    }
    // Beside a known cause, or with many others, a rank outside the library may only be computing.
    const bool is_busy_suspect = frozen.empty() && !deadlock && busy.size() <= few_;
    for (const RankState* rank : is_busy_suspect ? busy : frozen) {
      const bool is_awaited = waiting_for_anyone_ > 0 || awaited_.contains(rank->thread.source);
      if (is_awaited && (rank->is_frozen() || !may_only_be_slow(*rank)))
        blame(*rank, " " + doing_in_words(graph_, rank->thread));
    }
    return frozen.empty() && busy.empty();
  }

  /// Without proof that the others never returned, the same call in each sample may be a new one.
  bool may_only_be_slow(const RankState& rank) const {
    const auto is_unproven = [&](std::size_t node) { return graph_.waits[node].course == Wait::Course::same_call; };
    return rank.row != nullptr && rank.row->no_progress == false && std::ranges::any_of(waiters_, is_unproven);
  }

  std::string others_in_words() const {
    std::map<std::string, std::size_t> counts;
    for (const std::size_t node : waiters_) ++counts[call_in_words(graph_.waits[node])];
    const auto& [call, count] = *std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; });
    return fmt::format("{} in {}", counted(count, "rank waits", "ranks wait"), call);
  }

  void blame(const RankState& rank, const std::string& predicate) {
    if (!others_) others_ = others_in_words();
    const Source& source = source_of(rank);
    hang_.culprits.push_back({rank.thread.source, source.rank, rank.row != nullptr ? rank.row->id : std::nullopt,
                              rank.row != nullptr ? own_site(graph_.table, rank.row->stack) : "",
                              fmt::format("{}{}; {}", process_in_words(source), predicate, *others_)});
  }

  void blame_the_missing() {
    std::set<std::int64_t> alive;
    for (const ProcessRow& process : graph_.table.processes)
      alive.insert(process.unread_ranks.begin(), process.unread_ranks.end());
    const std::vector<std::int64_t>& missing = hang_.ranks.missing;
    if (missing.size() > few_ || std::ranges::any_of(missing, [&](std::int64_t rank) { return alive.contains(rank); }))
      return;
    const std::string others = others_in_words();
    for (const std::int64_t rank : missing) {
      hang_.culprits.push_back(
          {.rank = rank,
           .reason = fmt::format("rank {} is missing: it has exited, or its stacks were not given; {}", rank, others)});
    }
  }

  void blame_those_that_differ() {
    // Where a communicator is not known, the calling line stands for it.
    const bool are_named =
        std::ranges::none_of(waiters_, [&](std::size_t node) { return graph_.waits[node].name.empty(); });
    const auto group_of = [&](std::size_t node) {
      const Wait& wait = graph_.waits[node];
      return std::pair<std::string_view, std::string_view>(wait.label, are_named ? wait.name : wait.site);
    };
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> sizes;
    for (const std::size_t node : waiters_) ++sizes[group_of(node)];
    const auto [usual, size] = *std::ranges::max_element(sizes, {}, [](const auto& one) { return one.second; });
    if (size < 2 || waiters_.size() - size > few_) return;
    const Wait& example = graph_.waits[*std::ranges::find(waiters_, usual, group_of)];
    if (example.kind != Wait::Kind::collective) return;
    others_ =
        fmt::format("{} ranks wait in {}, called from {}", with_commas(size), call_in_words(example), example.site);
    for (const RankState& rank : ranks_) {
      if (!rank.node || !rank.is_in_call || group_of(*rank.node) == usual) continue;
      const auto peer = graph_.targets[*rank.node];
      const auto peers = peer ? graph_.wait_of(*peer) : std::nullopt;
      if (peers && group_of(*peers) != usual) continue;
      blame(rank, " " + doing_in_words(graph_, rank.thread) +
                      (peers ? ", but that rank has gone on to " + call_in_words(graph_.waits[*peers]) : ""));
    }
  }

  void add_victims(std::optional<std::size_t> deadlock, std::size_t first_culprit) {
    std::map<std::size_t, std::size_t> culprit_of;
    for (std::size_t i = first_culprit; i < hang_.culprits.size(); ++i)
      culprit_of[hang_.culprits[i].source.value_or(SIZE_MAX)] = i;
    for (const RankState& rank : ranks_) {
      if (!rank.node || culprit_of.contains(rank.thread.source)) continue;
      const std::size_t node = *rank.node;
      if (paths_.cycle_of[node] || in_cycles_.contains(node) || (!rank.is_in_call && !graph_.targets[node])) continue;
      const std::size_t last = paths_.last[node];
      const auto direct = culprit_of.find(graph_.targets[last].value_or(graph_.waiter(last)).source);
      hang_.victims.push_back(direct != culprit_of.end()
                                  ? Victim{graph_.waits[node], false, direct->second}
                                  : Victim{graph_.waits[node], deadlock.has_value(), deadlock.value_or(first_culprit)});
    }
  }

  const WaitGraph& graph_;
  const Paths& paths_;
  const std::vector<RankState>& ranks_;
  Hang& hang_;
  std::size_t few_;
  /// The nodes of the ranks that wait in a call, and the sources that they name as peers.
  std::vector<std::size_t> waiters_;
  std::set<std::size_t> awaited_;
  std::size_t waiting_for_anyone_ = 0;
  std::optional<std::string> others_;
  std::set<std::size_t> in_cycles_;
  std::set<std::size_t> closed_;
};

}  // namespace

void blame_ranks(const WaitGraph& graph, const Paths& paths, const std::vector<RankState>& ranks, Hang& hang) {
  if (!graph.ranks().empty()) RankJudge(graph, paths, ranks, hang).judge();
}

}  // namespace inquest
