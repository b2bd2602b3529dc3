#include "input/csv.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "base/unicode.h"

namespace inquest {
namespace {

constexpr std::size_t max_title_rows = 50;
constexpr std::size_t max_columns = 1000;

class RowReader {
 public:
  RowReader(std::string_view text, char separator, std::size_t line)
      : text_(text), separator_(separator), line_(line) {}

  bool done() const { return text_.empty(); }
  std::size_t remaining() const { return text_.size(); }

  CsvRow next() {
    CsvRow row{line_, {}};
    for (;;) {
      std::string cell = take_cell();
      // One cell past the limit is enough to refuse the row.
      if (row.cells.size() < max_columns || (row.cells.size() == max_columns && !cell.empty()))
        row.cells.push_back(std::move(cell));
      if (text_.empty() || take() == '\n') break;
    }
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    return row;
  }

 private:
  char take() {
    const char c = text_.front();
    text_.remove_prefix(1);
    if (c == '\n') ++line_;
    return c;
  }

  std::string take_cell() {
    std::string cell;
    while (text_.starts_with(' ')) take();
    if (text_.starts_with('"')) {
      const std::size_t opened = line_;
      for (take();;) {
        if (text_.empty()) fail("line {}: a quote is never closed", opened);
        const char c = take();
        if (c == '"' && !text_.starts_with('"')) break;
        cell += c == '"' ? take() : c;
      }
    }
    while (!text_.empty() && text_.front() != separator_ && text_.front() != '\n') cell += take();
    std::erase(cell, '\0');
    return std::string(trim(cell));
  }

  std::string_view text_;
  char separator_;
  std::size_t line_;
};

std::vector<std::string> lowered(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = to_lower(cell);
  return cells;
}

/// The separator that splits this line into the most cells, of which one is `column`.
std::optional<char> header_separator(std::string_view line, std::string_view column) {
  if (std::count(line.begin(), line.end(), '"') % 2 != 0) return std::nullopt;
  std::optional<char> best;
  std::size_t most = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    const std::vector<std::string> cells = lowered(RowReader(line, separator, 1).next().cells);
    if (cells.size() > most && std::find(cells.begin(), cells.end(), column) != cells.end()) {
      best = separator;
      most = cells.size();
    }
  }
  return best;
}

/// A comment, or the fence round a table that was pasted from a chat or a wiki.
bool is_decoration(const CsvRow& row) {
  return row.cells.front().starts_with("```") || row.cells.front().starts_with("# ");
}

bool is_total(const CsvRow& row) {
  const std::string first = to_lower(row.cells.front());
  return first == "total" || first == "total:" || first == "totals" || first == "grand total" || first == "sum";
}

CsvTable read_table(RowReader reader, std::string_view required_column) {
  CsvTable table;
  const CsvRow header = reader.next();
  if (header.cells.size() > max_columns) fail("it has more than the limit of {} columns", max_columns);
  table.columns = lowered(header.cells);
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const std::string& name = table.columns[i];
    if (name == required_column) table.key_column = i;
    if (!name.empty() && std::count(table.columns.begin(), table.columns.end(), name) > 1) {
      fail("line {}: there are two columns named '{}'", header.line, name);
    }
  }
  const std::size_t max_cells = 1'000'000 + 2 * reader.remaining();
  while (!reader.done()) {
    if (table.rows.size() * table.columns.size() > max_cells) fail("its rows have far fewer cells than its header");
    CsvRow row = reader.next();
    if (row.cells.empty() || row.cells == header.cells || is_decoration(row)) continue;
    if (row.cells.size() > max_columns) fail("line {} has more than the limit of {} columns", row.line, max_columns);
    if (row.cells.size() > table.columns.size()) {
      fail("line {} has {} cells, but the header has {}; put quotes round a value that holds the separator", row.line,
           row.cells.size(), table.columns.size());
    }
    row.cells.resize(table.columns.size());
    row.cells.shrink_to_fit();
    table.rows.push_back(std::move(row));
  }
  if (!table.rows.empty() && is_total(table.rows.back())) table.rows.pop_back();
  return table;
}

void settle_dates(CsvTable& table) {
  const auto each_date = [&](const auto& visit) {
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      if (table.columns[i] != "time" && table.columns[i] != "from" && table.columns[i] != "until") continue;
      for (CsvRow& row : table.rows) visit(row.cells[i], row.line);
    }
  };
  std::optional<DateOrder> order;
  std::size_t settled_on = 0;
  each_date([&](const std::string& cell, std::size_t line) {
    const auto shown = order_shown_by(cell);
    if (!shown || shown == order) return;
    if (order)
      fail("lines {} and {} disagree on whether the day or the month comes first; write dates as 2026-03-01",
           settled_on, line);
    order = shown;
    settled_on = line;
  });
  if (!order) return;
  each_date([&](std::string& cell, std::size_t line) {
    if (!cell.empty())
      cell = with_context(fmt::format("line {}", line), [&] { return format_time(parse_time(cell, order)); });
  });
}

/// Where the separator is a semicolon, a spreadsheet starts a cell after each one, even inside quotes.
std::string without_formulas(const std::string& cell) {
  const bool is_number =
      cell.starts_with('-') && cell.size() > 1 && cell.find_first_not_of("0123456789.", 1) == std::string::npos;
  std::string safe;
  bool at_start = !is_number;
  for (const char c : cell) {
    if (at_start && (c == '=' || c == '+' || c == '-' || c == '@')) safe += '\'';
    at_start = c == ';' || (at_start && (c == ' ' || c == '"'));
    safe += c;
  }
  return safe;
}

}  // namespace

std::vector<std::string> CsvTable::near_misses(const std::string& path,
                                               const std::vector<std::string_view>& names) const {
  std::vector<std::string> warnings;
  for (const std::string_view name : names) {
    const auto near = std::ranges::find_if(columns, [&](const std::string& column) {
      const std::size_t at = column.find(name);
      return at == 0 || (at != std::string::npos && !is_letter(column[at - 1]));
    });
    if (near != columns.end() && std::ranges::count(columns, name) == 0)
      warnings.push_back(fmt::format("{0}: the column '{1}' is read as a plain label; if it is the {2}, name it '{2}'",
                                     path, *near, name));
  }
  return warnings;
}

CsvTable parse_csv(std::string_view content, std::string_view required_column) {
  return parse_csv_by_any(content, {required_column});
}

CsvTable parse_csv_by_any(std::string_view content, const std::vector<std::string_view>& key_columns) {
  const std::string text = decode_text(content);
  std::string_view rest = text;
  for (std::size_t line = 1; line <= max_title_rows && !rest.empty(); ++line) {
    const std::string_view candidate = rest.substr(0, rest.find('\n'));
    for (const std::string_view column : key_columns) {
      const auto separator = header_separator(candidate, column);
      if (!separator) continue;
      CsvTable table = read_table(RowReader(rest, *separator, line), column);
      settle_dates(table);
      return table;
    }
    rest.remove_prefix(std::min(rest.size(), candidate.size() + 1));
  }
  if (content.starts_with("PK\3\4")) fail("it is a spreadsheet's own file; save it as CSV");
  fail("no header row has a column named '{}'", join({key_columns.begin(), key_columns.end()}, "' or '"));
}

std::string format_csv_row(const std::vector<std::string>& cells) {
  std::string row;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) row += ',';
    const std::string safe = without_formulas(printable(cell));
    const bool quoted = safe.find_first_of(",;\"") != std::string::npos || trim(safe).size() != safe.size();
    if (quoted) row += '"';
    for (const char c : safe) row.append(c == '"' ? 2 : 1, c);
    if (quoted) row += '"';
  }
  return row;
}

}  // namespace inquest
