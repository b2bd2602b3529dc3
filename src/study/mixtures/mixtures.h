#pragma once

#include <vector>

#include "model/finding.h"
#include "study/hosts/dispersion.h"

namespace inquest {

struct Part {
  /// The cells that begin its episodes.
  Cells cells;
  std::vector<TraitTest> defined_by;
};

/// Splits a cluster wherever a trait of the crashes is correlated with an exposure.
/// The parts are in order of episodes, most first. There are none if it is one population.
std::vector<Part> split_mixture(const Controls& controls, Index cluster, const Dispersion& dispersion);

}  // namespace inquest
