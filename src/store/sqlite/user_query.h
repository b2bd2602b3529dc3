#pragma once

#include <string>

#include "model/results.h"
#include "store/sqlite/sqlite.h"

namespace inquest {

/// Runs a user's read-only statement, which can call word(case_id, address).
QueryResult run_user_query(Database& database, const std::string& sql);

/// The sorted row numbers of the cases that meet a user's condition on the `cases` view.
std::vector<std::int64_t> rows_where(Database& database, const std::string& condition);

}  // namespace inquest
