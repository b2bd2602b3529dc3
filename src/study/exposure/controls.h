#pragma once

#include <map>
#include <memory>
#include <vector>

#include "study/exposure/exposure.h"

namespace inquest {

/// The crashes with which a cluster is compared. Their weights change as hosts and causes are found.
class Controls {
 public:
  explicit Controls(const Cohort& cases);

  const Cohort& cohort;

  /// A cell's episodes, reduced where one host repeats them.
  double weight(const Cell& cell) const { return weights_[cohort.place_of(cell)]; }
  /// What a cluster's weights are multiplied by as controls: less than 1 if it is large, and 0 once it is peeled.
  double scale(Index cluster) const { return scales_[cluster]; }
  double control_weight(const Cell& cell) const { return weight(cell) * scale(cell.cluster); }
  /// The sum of a cluster's control weights.
  double load(Index cluster) const { return totals_[cluster] * scales_[cluster]; }

  /// Takes a weight for each of the population's cells.
  void set_weights(std::vector<double> weights);
  /// Removes clusters from the controls of all others.
  void peel(const std::vector<Index>& clusters);

  /// The controls of some programs, or of all if none is given.
  std::shared_ptr<const Exposure> crashes(const std::vector<Index>& programs) const;
  /// Null without a fleet.
  const std::shared_ptr<const Exposure>& hours() const { return hours_; }
  /// Whether these programs have nearly all the crashes, and so are what the fleet runs.
  bool is_whole_fleet(const std::vector<Index>& programs) const;
  /// Whether some label is typical of the hosts where these programs crash, but not of those where others crash.
  bool have_hosts_of_their_own(const std::vector<Index>& programs) const;

 private:
  std::vector<double> weights_;
  std::vector<double> totals_;
  std::vector<double> scales_;
  std::map<Index, double> program_shares_;
  std::shared_ptr<const Exposure> hours_;
  mutable std::map<std::vector<Index>, std::shared_ptr<const Exposure>> cache_;
  mutable std::size_t cached_rows_ = 0;
  mutable std::optional<FeatureCounts> all_labels_;
};

}  // namespace inquest
