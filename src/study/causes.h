#pragma once

#include <optional>
#include <vector>

#include "study/cohort.h"

namespace inquest {

/// A feature, or a pair, that goes with a cluster.
struct Cause {
  std::vector<Index> features;
  std::vector<Index> ties;
  double p_adjusted = 1;
  /// The other crashes that it was compared with.
  Cells controls;
};

/// Finds each cluster's causes. The clearest cluster goes first, and is then taken out of the others' controls, so
/// that a large cluster tied to a library does not make all the rest look tied to its absence.
std::vector<std::vector<Cause>> find_causes(Cohort& cohort);

}  // namespace inquest
