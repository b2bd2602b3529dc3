#pragma once

#include <memory>
#include <optional>

#include "study/exposure/controls.h"

namespace inquest {

/// An exposure, without the episodes of the cluster that is compared with it.
struct ComparedExposure {
  std::shared_ptr<const Exposure> exposure;
  /// The cluster, if its episodes are part of the exposure, and the factor on its weights there.
  std::optional<Index> own_cluster;
  double own_scale = 0;
  double total = 0;
  /// The number of independent events that would be as precise. It is vast for hours, which are exact.
  double size = 0;

  /// Refers to all of an exposure that is known exactly.
  static ComparedExposure exact(std::shared_ptr<const Exposure> whole);

  Basis basis() const { return exposure->basis(); }
  /// These are in units of `size`. `own` is the cluster's weight with the feature or on the host.
  double with_feature(Index feature, double own) const;
  double on_host(Index host, double own) const;
};

/// What one cluster is compared with: the fleet's hours for the fleet's labels, and other crashes for the rest.
class Baseline {
 public:
  Baseline(const Controls& all, Index own_cluster);

  const Controls& controls;
  const Cohort& cohort;
  const Index cluster;
  const Cells cells;

  /// Nothing without a fleet, or if the cluster's programs seem to run on only a part of it.
  const std::optional<ComparedExposure>& hours() const { return hours_; }
  const ComparedExposure& crashes() const { return crashes_; }
  bool has_controls() const { return crashes_.size >= thresholds::min_episodes; }
  /// The best measure of how much each host ran: hours, else other crashes, else the same for each.
  ComparedExposure for_hosts() const;

  /// The cluster's features, by the controls' weights.
  const FeatureCounts& cases() const;

  bool is_by_hours(Index feature) const { return hours_ && cohort.fleet->knows(feature); }
  /// The feature's share of the hours, else of the controls, if there are any.
  std::optional<double> expected_share(Index feature) const;
  /// The chance that `with` or more of `size` independent episodes have a feature with this `expected_share`.
  double chance_of(double with, double size, double share, bool by_hours) const;

 private:
  std::optional<ComparedExposure> hours_;
  ComparedExposure crashes_;
  mutable std::optional<FeatureCounts> cases_;
};

}  // namespace inquest
