#pragma once

#include <string>

#include "store/store.h"

namespace inquest {

/// SQLite's conditions on `case_facts f`. They contain literal values, so run them with `select_once`.
std::string selection_sql(const Selection& selection);
std::string selection_sql(const CaseQuery& query);

}  // namespace inquest
