#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/records.h"

namespace inquest {

/// The number of moved cases, by old and new cluster id.
using MoveCounts = std::map<std::pair<std::string, std::string>, std::int64_t>;

MoveCounts counts_of(const std::vector<ClusterMove>& moves);

/// The cluster that received the most cases from a cluster whose id starts with `prefix`.
std::optional<std::string> successor(const std::vector<ClusterMove>& moves, std::string_view prefix);

/// Maps a cluster whose cases have all moved to the cluster that now holds most of them.
class ClusterSuccessors {
 public:
  /// `current` are the clusters that have cases.
  ClusterSuccessors(std::vector<ClusterMove> moves, const std::vector<std::string>& current);

  std::string of(std::string cluster);

 private:
  std::map<std::string, std::string> next_;
};

}  // namespace inquest
