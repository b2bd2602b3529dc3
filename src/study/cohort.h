#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "study/denominators.h"
#include "study/feature_counts.h"

namespace inquest {

/// The crashes of some programs: those with which a cluster may be compared, and the cluster itself.
struct Stratum {
  struct Load {
    /// Scaled as controls are.
    double weight = 0;
    std::uint64_t episodes = 0;
  };

  /// Empty for all.
  std::vector<Index> programs;
  /// Those that serve as controls. Of a very large cluster, only some hosts do.
  Cells sample;
  std::unordered_map<Index, Load> by_host;
  Load load;
  /// Of the sample; forgotten when a weight changes.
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
  /// The features that are on enough hosts to be tested: the number by which p-values are multiplied.
  double testable_features() const { return testable_features_; }
  /// On how many hosts a feature was seen, in a crash or in the fleet, counting no higher than `min_hosts`.
  std::size_t hosts_with(Index feature) const { return hosts_with_[feature].count; }

  /// A cell's episodes, less where its host has been named.
  double weight(const Cell& cell) const { return weights_[place(cell)]; }
  /// The same, scaled so that no large cluster swamps the controls; 0 outside the sample.
  double control_weight(const Cell& cell) const {
    return sampled_[place(cell)] ? weight(cell) * scales_[cell.cluster] : 0;
  }
  /// What each of a cluster's episodes adds to a host's load.
  double load_scale(Index cluster) const;
  /// From now on each host's episodes in this cluster weigh 1 in all.
  void name_hosts(Index cluster, const std::vector<Index>& hosts);
  /// From now on the cluster is no one's control.
  void peel(Index cluster);

  FeatureCounts tally_cases(const Cells& cells) const;
  FeatureCounts tally_controls(const Cells& cells) const;
  Tallier& tallier() const { return tallier_; }

  /// Its own programs for a local mechanism, else all.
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
