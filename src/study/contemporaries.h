#pragma once

#include "study/baseline.h"

namespace inquest {

/// A cluster that began or ended seems to go with whatever was common in its time. This tells such a link from one that
/// holds against what ran alongside it.
class Contemporaries {
 public:
  Contemporaries(const Cohort& cohort, Index cluster, const Period& busy);

  /// True also if the feature came and went with the cluster, as then the two cannot be told apart.
  bool bear_out(const Excess& excess, double size) const;

 private:
  const Cohort& cohort_;
  Period busy_;
  FeatureCounts alongside_;
  FeatureCounts at_other_times_;
};

}  // namespace inquest
