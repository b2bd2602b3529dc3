#pragma once

#include <string>

#include "model/results.h"
#include "store/sqlite.h"

namespace inquest {

/// Runs one statement of the user's, which may only read. It can call word(case_id, address).
QueryResult run_user_query(Database& database, const std::string& sql);

}  // namespace inquest
