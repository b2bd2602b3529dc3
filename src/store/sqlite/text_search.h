#pragma once

#include "store/sqlite/sqlite.h"
#include "store/store.h"

namespace inquest {

SearchResult search_cases(Database& database, const SearchQuery& query);

}  // namespace inquest
