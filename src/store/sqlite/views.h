#pragma once

#include <string>

#include "store/sqlite/sqlite.h"

namespace inquest {

/// Replaces any view that is not today's: in the file if `permanently`, else for this connection alone.
void refresh_views(Database& database, bool permanently);

/// All of the `cases` view after the word SELECT. Its row number is `f.n`.
std::string cases_view_body();

}  // namespace inquest
