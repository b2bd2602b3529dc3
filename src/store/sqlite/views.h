#pragma once

#include <string>

#include "store/sqlite/sqlite.h"

namespace inquest {

/// Replaces any outdated view: in the file if `permanently`, else for this connection alone.
void refresh_views(Database& database, bool permanently);

/// The SQL of the `cases` view, after the word SELECT. Its row number is `f.n`.
std::string cases_view_body();

}  // namespace inquest
