#pragma once

#include <set>
#include <string>

#include "store/clickhouse/connection.h"

namespace inquest::clickhouse {

/// Makes the views that `sql` offers on one server, unless its `table_names` show that they are today's.
/// They give the same columns and values as SQLite's.
void refresh_views(const Connection& connection, const std::set<std::string>& table_names);

}  // namespace inquest::clickhouse
