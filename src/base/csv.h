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
};

/// Reads a table as people save them: any of , ; tab or | between cells, any encoding and line ends, title rows and
/// blank rows. The header is the first row that has `required_column`, in any letter case. Names become lower case.
CsvTable parse_csv(std::string_view content, std::string_view required_column);

}  // namespace inquest
