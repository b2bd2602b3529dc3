#pragma once

#include <string>
#include <string_view>

#include "model/case.h"
#include "store/sqlite.h"

namespace inquest {

/// Replaces any view that is not today's: in the file if `permanently`, else for this connection alone.
void refresh_views(Database& database, bool permanently);

/// The JSON object from which the `cases` view takes its other columns.
std::string case_columns(const Derived& derived);

/// Whether the views' column of this name holds an address.
bool is_address_column(std::string_view name);

}  // namespace inquest
