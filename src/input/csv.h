#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inquest {

struct CsvRow {
  std::size_t line = 0;
  /// One for each column, trimmed.
  std::vector<std::string> cells;
};

struct CsvTable {
  std::vector<std::string> columns;
  /// Where the required column is.
  std::size_t key_column = 0;
  std::vector<CsvRow> rows;

  /// A warning for each of these names, which have a meaning, that it lacks but seems to mean: "core_hours" for
  /// "hours".
  std::vector<std::string> near_misses(const std::string& path, const std::vector<std::string_view>& names) const;
};

/// Reads a table as people save them: any of , ; tab or | between cells, any encoding and line ends, title rows and
/// blank rows. The header is the first row that has `required_column`, in any letter case. Names become lower case.
/// In the columns `time`, `from` and `until`, one date such as 25/03/2026 settles how those like 01/02/2026 are read.
CsvTable parse_csv(std::string_view content, std::string_view required_column);
/// The same, for a table that needs one of several columns. The first of them that it has is its key.
CsvTable parse_csv_by_any(std::string_view content, const std::vector<std::string_view>& key_columns);

/// One line, without its end. No cell can be taken for a formula by a spreadsheet, or drive a terminal.
std::string format_csv_row(const std::vector<std::string>& cells);

}  // namespace inquest
