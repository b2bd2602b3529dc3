#pragma once

#include <vector>

#include "model/population.h"

namespace inquest {

/// A feature and, if it is a build or a module's version, those that came after it. Nothing if it was never seen.
std::vector<Index> with_successors(const Population& population, const Feature& feature);

}  // namespace inquest
