#pragma once

#include <vector>

#include "stacks/thread_table.h"

namespace inquest {

/// The processes that differ from a clear majority. Empty with fewer than three processes, or if there is no majority.
std::vector<Outlier> find_outliers(const ThreadTable& table);

}  // namespace inquest
