#pragma once

#include <functional>
#include <span>
#include <vector>

#include "model/population.h"

namespace inquest {

/// A population, with the weights and the choice of controls that the study changes as it goes.
class Cohort {
 public:
  explicit Cohort(const Population& cases);

  const Population& population;

  std::span<const Cell> cells_of(Index cluster) const;
  bool is_studied(Index cluster) const { return population.clusters[cluster].episodes >= 3; }
  std::size_t studied_count() const { return studied_count_; }
  /// The features that are on enough hosts to be tested: the number by which p-values are multiplied.
  std::size_t testable_features() const { return testable_features_; }
  /// On how many hosts a feature was seen, counting no higher than 3.
  std::size_t hosts_with(Index feature) const { return hosts_with_[feature]; }

  bool has(const Cell& cell, Index feature) const;

  /// A cell's episodes, less where its host has been named.
  double weight(const Cell& cell) const { return weights_[&cell - population.cells.data()]; }
  /// The same, scaled so that no large cluster swamps the controls.
  double control_weight(const Cell& cell) const { return weight(cell) * scales_[cell.cluster]; }
  /// From now on the host's episodes in this cluster weigh 1 in all.
  void name_host(Index cluster, Index host);
  /// From now on the cluster is no one's control.
  void peel(Index cluster) { scales_[cluster] = 0; }

  /// Which programs a cluster's controls may come from: its own for a local mechanism, else all.
  std::vector<bool> comparable_programs(Index cluster) const;
  /// The cells of other clusters in those programs, apart from clusters that have been peeled.
  std::vector<const Cell*> controls_of(Index cluster) const;

 private:
  void rescale(Index cluster);

  std::vector<std::size_t> starts_;
  std::vector<double> weights_;
  std::vector<double> scales_;
  std::vector<std::uint8_t> hosts_with_;
  double largest_control_ = 0;
  std::size_t studied_count_ = 0;
  std::size_t testable_features_ = 0;
};

using Cells = std::vector<const Cell*>;

Cells pointers_to(std::span<const Cell> cells);
Cells select(const Cells& cells, const std::function<bool(const Cell&)>& wanted);
std::uint64_t count_episodes(const Cells& cells);

}  // namespace inquest
