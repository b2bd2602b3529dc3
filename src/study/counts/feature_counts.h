#pragma once

#include <array>
#include <vector>

#include "study/counts/cells.h"
#include "study/thresholds.h"

namespace inquest {

/// Distinct hosts, up to as many as a feature needs.
struct FewHosts {
  std::array<Index, thresholds::min_hosts> hosts{};
  std::uint8_t count = 0;

  bool is_full() const { return count == hosts.size(); }
  void add(Index host);
  void add(const FewHosts& others);
};

/// The weight of some cells.
struct WeightSums {
  double total = 0;
  /// The number of (cluster, host) pairs, and the sum of the squares of their weights.
  double witnesses = 0;
  double sum_of_squares = 0;

  /// Kish's effective sample size over the (cluster, host) pairs, doubled and then capped at the number of pairs.
  /// Episodes on one host are not independent, so a sample that a few hosts dominate counts as a smaller one.
  double effective_size() const;
};

WeightSums sum_weights(const Cells& cells, const CellWeight& weight_of);

/// The weight of some cases or hours, and of each feature among them.
struct FeatureCounts {
  struct Count {
    Index feature = 0;
    /// Counting no higher than `min_hosts`.
    std::uint8_t hosts = 0;
    double weight = 0;
  };

  double total = 0;
  /// In order of feature.
  std::vector<Count> features;

  double weight_of(Index feature) const;
  double share_of(Index feature) const { return total > 0 ? std::min(weight_of(feature) / total, 1.0) : 0; }
};

/// Counts features. It reuses its buffers, so the cost depends only on the feature sets that are added.
class Tallier {
 public:
  explicit Tallier(const Population& population);

  /// Adds one case or period of service, with two of the population's feature sets.
  void add(Index set, Index other_set, Index host, double weight);
  /// The counts of all that was added since the last call.
  FeatureCounts take();

  FeatureCounts exposures(const Cells& cells, const CellWeight& weight_of);
  FeatureCounts traits(const Cells& cells, const CellWeight& weight_of);

 private:
  struct Sum {
    double weight = 0;
    FewHosts hosts;
  };

  const Population& population_;
  std::vector<Sum> by_set_;
  std::vector<Sum> by_feature_;
  std::vector<Index> added_sets_;
  double total_ = 0;
};

}  // namespace inquest
