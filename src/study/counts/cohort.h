#pragma once

#include <map>
#include <span>
#include <vector>

#include "study/builds/build_order.h"
#include "study/counts/feature_counts.h"
#include "study/exposure/denominators.h"

namespace inquest {

/// A population and its fleet, with the indexes that every step of the study uses.
class Cohort {
 public:
  Cohort(const Population& cases, const Denominators* denominators);

  const Population& population;
  /// Null if there is none.
  const Denominators* const fleet;
  const BuildOrder builds;
  /// The time in which crashes were being collected.
  const std::optional<Period> watched;

  Index cluster_count() const { return static_cast<Index>(population.clusters.size()); }
  std::size_t place_of(const Cell& cell) const { return &cell - population.cells.data(); }
  std::span<const Cell> cells_of(Index cluster) const;
  Cells cells_on(Index cluster, Index host) const;

  bool is_studied(Index cluster) const { return population.clusters[cluster].episodes >= thresholds::min_episodes; }
  double studied_count() const { return studied_count_; }
  /// The number of features that are on enough hosts to be tested: the Bonferroni factor.
  double testable_features() const { return testable_features_; }
  /// On how many hosts a feature was seen, in a crash or in the fleet, counting no higher than `min_hosts`.
  std::size_t hosts_with(Index feature) const { return hosts_with_[feature].count; }

  /// The programs within which a cluster is compared: its own if its mechanism is local. Empty means all.
  const std::vector<Index>& programs_of(Index cluster) const { return programs_[cluster]; }
  /// The cells that begin an episode, by program.
  const std::map<Index, Cells>& by_program() const { return by_program_; }
  /// Whether the programs of these crashes, which are on one host, have crashed on any other.
  bool crashes_elsewhere(const Cells& on_host) const;

  bool has_cases_from_logs() const { return has_cases_from_logs_; }

  Tallier& tallier() const { return tallier_; }

 private:
  void count_hosts_by_feature();

  std::vector<std::size_t> starts_;
  std::vector<FewHosts> hosts_with_;
  std::vector<std::vector<Index>> programs_;
  std::map<Index, Cells> by_program_;
  bool has_cases_from_logs_ = false;
  double studied_count_ = 0;
  double testable_features_ = 0;
  mutable Tallier tallier_;
};

/// Whether one place in the code is known to be at fault.
bool has_site(const Cluster& cluster);

}  // namespace inquest
