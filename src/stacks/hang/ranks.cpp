#include "stacks/hang/ranks.h"

#include <fmt/core.h>
#include <algorithm>

#include "base/text.h"

namespace inquest {

std::vector<RankState> states_of_ranks(const WaitGraph& graph) {
  std::vector<std::size_t> sources;
  for (const auto& [rank, source] : graph.ranks()) sources.push_back(source);
  for (const Wait& wait : graph.ranks().empty() ? std::span(graph.waits) : std::span<const Wait>()) {
    if (wait.is_between_ranks() && (sources.empty() || sources.back() != wait.source)) sources.push_back(wait.source);
  }
  std::vector<RankState> ranks;
  for (const std::size_t source : sources) {
    const ThreadAt thread = graph.leading_thread(source);
    const auto node = graph.wait_of(thread);
    ranks.push_back({thread, node, graph.row_of(thread), node && graph.waits[*node].is_between_ranks()});
  }
  return ranks;
}

RollCall call_the_roll(const WaitGraph& graph, const std::vector<RankState>& ranks) {
  constexpr std::int64_t max_job_size = 1'000'000;
  RollCall roll;
  for (const RankState& state : graph.ranks().empty() ? std::span<const RankState>() : ranks) {
    const ProcessRow& process = graph.table.processes[state.thread.source];
    if (process.job_size > 0 && process.job_size <= max_job_size)
      roll.expected = std::max(roll.expected, process.job_size);
    if (state.is_frozen())
      (state.row->state == 'T' ? roll.stopped : roll.uninterruptible).push_back(process.source.rank.value_or(0));
  }
  for (std::int64_t rank = 0; rank < roll.expected; ++rank) {
    if (!graph.ranks().contains(rank)) roll.missing.push_back(rank);
  }
  return roll;
}

std::string summarise_ranks(const WaitGraph& graph, const std::vector<RankState>& ranks, const RollCall& roll) {
  constexpr std::size_t max_listed = 8;
  if (std::ranges::none_of(ranks, &RankState::is_in_call)) return {};
  const bool is_mpi =
      graph.waits[std::ranges::find_if(ranks, &RankState::is_in_call)->node.value_or(0)].label.starts_with("MPI_");
  std::map<std::string, std::size_t> counts;
  for (const RankState& rank : ranks) {
    ++counts[rank.is_frozen()  ? std::string(activity_in_words(Activity::unknown, rank.row->state))
             : rank.is_in_call ? "in " + call_in_words(graph.waits[rank.node.value_or(0)])
             : is_mpi          ? "outside MPI"
                               : "outside any collective"];
  }
  std::vector<std::pair<std::string, std::size_t>> largest(counts.begin(), counts.end());
  std::ranges::stable_sort(largest, std::greater(), [](const auto& one) { return one.second; });
  std::vector<std::string> parts;
  std::size_t others = ranks.size();
  for (const auto& [state, count] : std::span(largest).first(std::min(largest.size(), max_listed))) {
    parts.push_back(fmt::format("{} {}", parts.empty() ? counted(count, "rank") : with_commas(count), state));
    others -= count;
  }
  if (others > 0) parts.push_back(with_commas(others) + " in other calls");
  if (!roll.missing.empty()) parts.push_back(with_commas(roll.missing.size()) + " missing");
  return join(parts, ", ");
}

}  // namespace inquest
