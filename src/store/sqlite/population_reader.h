#pragma once

#include <span>

#include "model/population.h"
#include "store/sqlite/sqlite.h"

namespace inquest {

/// Reduces all cases to episodes and counts. One scan into arrays is far faster than SQLite's own GROUP BY.
Population read_population(Database& database, const PopulationQuery& query);

std::vector<CaseReference> read_case_references(Database& database, std::span<const std::uint64_t> id_hashes);

}  // namespace inquest
