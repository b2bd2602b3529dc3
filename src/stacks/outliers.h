#pragma once

#include <vector>

#include "stacks/census.h"

namespace inquest {

/// The processes that differ from a clear majority of three or more. Where most differ, none is named.
std::vector<Outlier> find_outliers(const Census& census);

}  // namespace inquest
