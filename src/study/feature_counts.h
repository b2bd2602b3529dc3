#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "model/population.h"

namespace inquest {

/// A cluster or a host with fewer episodes is not studied, and a feature on fewer hosts is not tested.
constexpr unsigned min_episodes = 3;
constexpr unsigned min_hosts = 3;

/// Always in the population's order.
using Cells = std::vector<const Cell*>;
using CellTest = std::function<bool(const Cell&)>;
using CellWeight = std::function<double(const Cell&)>;

Cells pointers_to(std::span<const Cell> cells);
Cells select(const Cells& cells, const CellTest& wanted);
std::uint64_t count_episodes(const Cells& cells);
inline double episodes_of(const Cell& cell) {
  return cell.episodes;
}

bool has_feature(const Population& population, const Cell& cell, Index feature);
CellTest has_all(const Population& population, std::vector<Index> features);

/// Distinct hosts, up to as many as a feature needs.
struct FewHosts {
  std::array<Index, min_hosts> hosts{};
  std::uint8_t count = 0;

  bool is_full() const { return count == hosts.size(); }
  void add(Index host);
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

WeightSums mass_of(const Cells& cells, const CellWeight& weight_of);

/// WeightSums, with the weight of each feature.
struct FeatureCounts : WeightSums {
  struct Count {
    Index feature = 0;
    /// Counting no higher than `min_hosts`.
    std::uint8_t hosts = 0;
    double weight = 0;
  };

  /// In order of feature.
  std::vector<Count> features;

  double weight_of(Index feature) const;
  double share_of(Index feature) const { return total > 0 ? std::min(weight_of(feature) / total, 1.0) : 0; }
};

/// Counts features. It reuses its buffers, so the cost depends only on the feature sets that the cells use.
class Tallier {
 public:
  explicit Tallier(const Population& population);

  FeatureCounts exposures(const Cells& cells, const CellWeight& weight_of);
  FeatureCounts traits(const Cells& cells, const CellWeight& weight_of);

 private:
  struct Sum {
    double weight = 0;
    FewHosts hosts;
  };

  FeatureCounts tally(const Cells& cells, const CellWeight& weight_of, std::initializer_list<Index Cell::*> fields);

  const Population& population_;
  std::vector<Sum> by_set_;
  std::vector<Sum> by_feature_;
};

}  // namespace inquest
