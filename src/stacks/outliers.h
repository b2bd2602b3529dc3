#pragma once

#include <vector>

#include "stacks/thread_table.h"

namespace inquest {

/// The processes that differ from a clear majority of three or more. Where most differ, none is named.
std::vector<Outlier> find_outliers(const ThreadTable& table);

}  // namespace inquest
