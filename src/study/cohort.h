#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "study/denominators.h"
#include "study/feature_counts.h"

namespace inquest {

/// The crashes of some programs: a cluster, and the crashes with which it may be compared.
struct Stratum {
  struct Load {
    /// Scaled as controls are.
    double weight = 0;
    std::uint64_t episodes = 0;
  };

  /// Empty means all programs.
  std::vector<Index> programs;
  /// The cells that serve as controls. From a very large cluster, only a sample of hosts is used.
  Cells sample;
  std::unordered_map<Index, Load> by_host;
  Load load;
  /// The sample's counts, cached until a weight changes.
  std::optional<FeatureCounts> tally;
};

/// A population, with the weights and the choice of controls that the study changes as it goes.
class Cohort {
 public:
  Cohort(const Population& cases, const Denominators* denominators);

  const Population& population;
  /// Null if there is none.
  const Denominators* const fleet;

  std::span<const Cell> cells_of(Index cluster) const;
  Cells cells_on(Index cluster, Index host) const;
  bool is_studied(Index cluster) const { return population.clusters[cluster].episodes >= min_episodes; }
  double studied_count() const { return studied_count_; }
  /// The number of features that are on enough hosts to be tested: the Bonferroni factor.
  double testable_features() const { return testable_features_; }
  /// On how many hosts a feature was seen, in a crash or in the fleet, counting no higher than `min_hosts`.
  std::size_t hosts_with(Index feature) const { return hosts_with_[feature].count; }

  /// A cell's episodes, reduced if its host has been reported as a finding.
  double weight(const Cell& cell) const { return weights_[place(cell)]; }
  /// `weight`, scaled so that no large cluster dominates the controls; 0 outside the sample.
  double control_weight(const Cell& cell) const {
    return sampled_[place(cell)] ? weight(cell) * scales_[cell.cluster] : 0;
  }
  /// What each of a cluster's episodes adds to a host's load.
  double load_scale(Index cluster) const;
  /// Reduces each of these hosts' episodes in the cluster to a total weight of 1.
  void name_hosts(Index cluster, const std::vector<Index>& hosts);
  /// Removes the cluster from the controls of all other clusters.
  void peel(Index cluster);

  FeatureCounts tally_cases(const Cells& cells) const;
  FeatureCounts tally_controls(const Cells& cells) const;
  Tallier& tallier() const { return tallier_; }

  /// The cluster's own programs if its mechanism is local, else all programs.
  const Stratum& stratum_of(Index cluster) const { return stratum(programs_[cluster]); }
  const Stratum& everything() const { return stratum({}); }
  const FeatureCounts& stratum_tally(Index cluster) const;
  /// The stratum's sample, without the cluster itself and those that have been peeled.
  Cells controls_of(Index cluster) const;

 private:
  std::size_t place(const Cell& cell) const { return &cell - population.cells.data(); }
  Stratum& stratum(const std::vector<Index>& programs) const;
  void choose_sample();
  void count_hosts_by_feature();
  void set_scale(Index cluster, double scale);
  void rescale(Index cluster);

  std::vector<std::size_t> starts_;
  std::vector<double> weights_;
  std::vector<bool> sampled_;
  std::vector<double> scales_;
  std::vector<FewHosts> hosts_with_;
  std::vector<std::vector<Index>> programs_;
  std::map<Index, Cells> by_program_;
  double largest_control_ = 0;
  double studied_count_ = 0;
  double testable_features_ = 0;
  mutable Tallier tallier_;
  mutable std::map<std::vector<Index>, Stratum> strata_;
};

/// Whether one place in the code is known to be at fault.
bool has_site(const Cluster& cluster);

}  // namespace inquest
