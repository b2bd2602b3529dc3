#pragma once

#include "study/baseline.h"

namespace inquest {

/// A cluster that began or ended looks correlated with whatever was common at that time. This controls for time by
/// comparing the cluster only with what ran during the same period.
class Contemporaries {
 public:
  Contemporaries(const Cohort& cohort, Index cluster, const Period& busy);

  /// Also true if the feature came and went with the cluster, because then time and feature cannot be separated.
  bool bear_out(const Excess& excess, double size) const;

 private:
  const Cohort& cohort_;
  Period busy_;
  FeatureCounts alongside_;
  FeatureCounts at_other_times_;
};

}  // namespace inquest
