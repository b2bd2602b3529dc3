#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "model/case.h"
#include "model/records.h"

namespace inquest {

/// A cluster that has cases which hold a text.
struct FoundCluster : ClusterName {
  /// All three are of those cases only.
  std::uint64_t count = 0;
  std::optional<Time> last_seen;
  std::string newest_case;
  /// What holds the text in that case, such as "function", and its whole value. Empty if the case was not read.
  std::string field;
  std::string value;
};

struct SearchResult {
  std::uint64_t case_count = 0;
  std::uint64_t cluster_count = 0;
  /// A page of each: the newest cases, and the clusters with most of them.
  std::vector<CaseSummary> cases;
  std::vector<FoundCluster> clusters;
  /// Those whose names hold the text, shortest first.
  std::vector<std::string> hosts;
  static constexpr std::size_t max_hosts = 50;
};

}  // namespace inquest
