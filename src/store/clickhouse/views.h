#pragma once

#include <string>
#include <utility>
#include <vector>

namespace inquest::clickhouse {

/// The name and the SELECT of each view that `sql` offers. They give the same columns and values as SQLite's.
std::vector<std::pair<std::string, std::string>> views(const std::string& database);

}  // namespace inquest::clickhouse
