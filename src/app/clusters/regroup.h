#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/store.h"

namespace inquest {

/// Where the cases of the affected clusters are now.
struct Regrouping {
  struct Cluster : ClusterName {
    std::uint64_t count = 0;
  };
  /// Largest first.
  std::vector<Cluster> clusters;
  std::uint64_t moved = 0;
};

/// Both store a rule, so that later cases follow, and then move the stored cases. Ids may be prefixes.
Regrouping merge_clusters(Store& store, const std::string& into, const std::vector<std::string>& others);
Regrouping split_cluster(Store& store, const std::string& cluster, ClusterRule::Kind how, const std::string& text);

}  // namespace inquest
