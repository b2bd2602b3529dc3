#pragma once

#include <vector>

#include "study/hosts/weights.h"
#include "study/model/significance.h"

namespace inquest {

/// Whether a cluster is worth a fit against each reference.
struct Screening {
  bool by_hours = false;
  bool by_crashes = false;
};

/// The features that may be a cluster's causes against one of its references.
FeatureTest allowed_features(const Baseline& baseline, Basis basis);

/// Scores every cluster quickly, and peels those with a clear cause from the controls. Otherwise a large cluster that
/// needs a library makes all others look correlated with its absence. The result is by cluster.
std::vector<Screening> screen_and_peel(Controls& controls, const Dispersion& dispersion);

}  // namespace inquest
