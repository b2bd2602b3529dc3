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

/// Cases, by the cluster that they left and the one that they joined.
using MoveCounts = std::map<std::pair<std::string, std::string>, std::int64_t>;

MoveCounts counts_of(const std::vector<ClusterMove>& moves);

/// Where most cases went from a cluster whose id starts with `prefix`.
std::optional<std::string> successor(const std::vector<ClusterMove>& moves, std::string_view prefix);

/// Follows a cluster that has lost all its cases to the one that now holds most of them.
class Heirs {
 public:
  /// `living` are the clusters that have cases.
  Heirs(std::vector<ClusterMove> moves, const std::vector<std::string>& living);

  std::string of(std::string cluster);

 private:
  std::map<std::string, std::string> next_;
};

}  // namespace inquest
