#pragma once

#include <optional>
#include <vector>

#include "model/population.h"

namespace inquest {

/// A label's key that is given in lower case matches any letter case.
std::optional<Index> find_feature(const Population& population, const Feature& feature);

/// A feature and, if it is a build or a module's version, those that came after it. Nothing if it was never seen.
std::vector<Index> with_successors(const Population& population, const Feature& feature);

}  // namespace inquest
