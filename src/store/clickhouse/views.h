#pragma once

#include <set>
#include <string>

#include "store/clickhouse/connection.h"

namespace inquest::clickhouse {

/// Creates the views for `inquest sql` on one server, unless its `table_names` show that they are current.
/// They give the same columns and values as SQLite's.
void refresh_views(const Connection& connection, const std::set<std::string>& table_names);

}  // namespace inquest::clickhouse
