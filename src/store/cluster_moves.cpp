#include "store/cluster_moves.h"

#include <algorithm>
#include <functional>

namespace inquest {

MoveCounts counts_of(const std::vector<ClusterMove>& moves) {
  MoveCounts counts;
  for (const ClusterMove& move : moves) counts[{move.from, move.to}] += move.cases;
  return counts;
}

std::optional<std::string> successor(const std::vector<ClusterMove>& moves, std::string_view prefix) {
  const ClusterMove* best = nullptr;
  for (const ClusterMove& move : moves) {
    if (move.from.starts_with(prefix) && (best == nullptr || move.cases > best->cases)) best = &move;
  }
  return best != nullptr ? std::optional(best->to) : std::nullopt;
}

ClusterSuccessors::ClusterSuccessors(std::vector<ClusterMove> moves, const std::vector<std::string>& current) {
  std::ranges::stable_sort(moves, std::greater(), &ClusterMove::cases);
  for (const ClusterMove& move : moves) next_.try_emplace(move.from, move.to);
  for (const std::string& cluster : current) next_.erase(cluster);
}

std::string ClusterSuccessors::of(std::string cluster) {
  // Removing each link as it is followed ends any cycle. The links are then restored with path compression.
  std::vector<std::string> visited;
  while (auto link = next_.extract(cluster)) visited.push_back(std::exchange(cluster, std::move(link.mapped())));
  for (const std::string& old : visited) {
    if (old != cluster) next_[old] = cluster;
  }
  return cluster;
}

}  // namespace inquest
