#pragma once

#include <span>

#include "model/population.h"
#include "store/sqlite.h"

namespace inquest {

/// Reduces all cases to episodes and counts. One scan into arrays is far faster than SQLite's own GROUP BY.
Population read_population(Database& database, bool list_cases);

}  // namespace inquest
