#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace inquest {

/// What the caller expects of a table. Names are in lower case.
struct CsvLayout {
  /// The header is the first row that has one of these. The first of them that the header has is the key column.
  std::vector<std::string_view> key_columns;
  /// In these, one date such as 25/03/2026 decides how dates such as 01/02/2026 are read.
  std::vector<std::string_view> time_columns;
  /// A column that only resembles one of these, such as "core_hours" for "hours", gets a warning.
  std::vector<std::string_view> special_columns;
};

struct CsvRow {
  std::size_t line = 0;
  /// One for each column, trimmed.
  std::vector<std::string> cells;
};

struct CsvTable {
  /// In lower case.
  std::vector<std::string> columns;
  std::size_t key_column = 0;
  std::vector<CsvRow> rows;
};

/// Reads a table whose cells are separated by , ; tab or |. Titles, blank lines, comments, repeated headers and a last
/// row named Total are skipped, with a warning for those that could be data.
CsvTable parse_csv(std::string_view content, const CsvLayout& layout, std::vector<std::string>& warnings);
/// The same for a file of up to `max_size` bytes. Errors and warnings name the file.
CsvTable read_csv(const std::string& path, std::uint64_t max_size, const CsvLayout& layout,
                  std::vector<std::string>& warnings);

/// One line, without its line end. Formulas and control characters are escaped.
std::string format_csv_row(const std::vector<std::string>& cells);

}  // namespace inquest
