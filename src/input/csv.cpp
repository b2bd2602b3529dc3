#include "input/csv.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/file.h"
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

  /// A comment ends with its line, whatever quotes it holds.
  std::optional<CsvRow> take_comment() {
    const std::string_view line = text_.substr(0, text_.find('\n'));
    const std::string_view start = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (!start.starts_with("# ") && start != "#") return std::nullopt;
    CsvRow row{line_++, {}};
    text_.remove_prefix(std::min(text_.size(), line.size() + 1));
    for (std::string_view rest = line; !rest.empty() && row.cells.size() < max_columns;) {
      const std::string_view cell = rest.substr(0, rest.find(separator_));
      row.cells.emplace_back(trim(cell));
      rest.remove_prefix(std::min(rest.size(), cell.size() + 1));
    }
    while (row.cells.back().empty() && row.cells.size() > 1) row.cells.pop_back();
    return row;
  }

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
  std::size_t best_cells = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    const std::vector<std::string> cells = lowered(RowReader(line, separator, 1).next().cells);
    if (cells.size() > best_cells && std::find(cells.begin(), cells.end(), column) != cells.end()) {
      best = separator;
      best_cells = cells.size();
    }
  }
  return best;
}

/// A comment that a spreadsheet put in quotes, or a Markdown code fence round the table.
bool is_decoration(const CsvRow& row) {
  return row.cells.size() == 1 && (row.cells.front().starts_with("```") || row.cells.front().starts_with("# "));
}

bool is_total(std::string_view cell) {
  if (cell.ends_with(':')) cell.remove_suffix(1);
  const std::string name = to_lower(cell);
  return name == "total" || name == "totals" || name == "grand total";
}

/// Whether a last row is a sum of the rows above it.
bool is_footer(const CsvRow& row, std::size_t key_column) {
  return is_total(row.cells.front()) || is_total(row.cells[key_column]);
}

void warn_of_skipped(const std::vector<std::string>& lines, std::string_view reason,
                     std::vector<std::string>& warnings) {
  if (lines.empty()) return;
  const bool one = lines.size() == 1;
  warnings.push_back(
      fmt::format("{} {} {} skipped {}", one ? "line" : "lines", list_in_words(lines), one ? "is" : "are", reason));
}

CsvTable read_table(RowReader reader, std::string_view key_column, std::vector<std::string>& warnings) {
  CsvTable table;
  const CsvRow header = reader.next();
  if (header.cells.size() > max_columns) fail("it has more than the limit of {} columns", max_columns);
  table.columns = lowered(header.cells);
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const std::string& name = table.columns[i];
    if (name == key_column) table.key_column = i;
    if (!name.empty() && std::count(table.columns.begin(), table.columns.end(), name) > 1) {
      fail("line {}: there are two columns named '{}'", header.line, name);
    }
  }
  const std::size_t max_cells = 1'000'000 + 2 * reader.remaining();
  std::vector<std::string> commented_lines;
  std::vector<std::string> header_lines;
  while (!reader.done()) {
    if (table.rows.size() * table.columns.size() > max_cells) fail("its rows have far fewer cells than its header");
    if (const auto comment = reader.take_comment()) {
      const bool could_be_data = comment->cells.size() > std::max<std::size_t>(table.key_column, 1);
      if (could_be_data) commented_lines.push_back(std::to_string(comment->line));
      continue;
    }
    CsvRow row = reader.next();
    if (row.cells.empty() || is_decoration(row)) continue;
    if (row.cells == header.cells) {
      header_lines.push_back(std::to_string(row.line));
      continue;
    }
    if (row.cells.size() > max_columns) fail("line {} has more than the limit of {} columns", row.line, max_columns);
    if (row.cells.size() > table.columns.size()) {
      fail("line {} has {} cells, but the header has {}; put quotes round a value that contains the separator",
           row.line, row.cells.size(), table.columns.size());
    }
    row.cells.resize(table.columns.size());
    row.cells.shrink_to_fit();
    table.rows.push_back(std::move(row));
  }
  warn_of_skipped(commented_lines, "as commented out; if a value starts with '# ', put quotes round it", warnings);
  warn_of_skipped(header_lines, "for repeating the header", warnings);
  while (!table.rows.empty() && is_footer(table.rows.back(), table.key_column)) {
    warn_of_skipped({std::to_string(table.rows.back().line)}, "as a total", warnings);
    table.rows.pop_back();
  }
  return table;
}

/// If any date shows whether the day or the month comes first, rewrites all the times in RFC 3339.
void resolve_date_order(CsvTable& table, const std::vector<std::string_view>& time_columns) {
  const auto each_date = [&](const auto& visit) {
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      if (std::ranges::count(time_columns, table.columns[i]) == 0) continue;
      for (CsvRow& row : table.rows) visit(row.cells[i], row.line);
    }
  };
  std::optional<DateOrder> order;
  std::size_t deciding_line = 0;
  each_date([&](const std::string& cell, std::size_t line) {
    const auto shown = order_shown_by(cell);
    if (!shown || shown == order) return;
    if (order)
      fail("lines {} and {} disagree on whether the day or the month comes first; write dates as 2026-03-01",
           deciding_line, line);
    order = shown;
    deciding_line = line;
  });
  if (!order) return;
  each_date([&](std::string& cell, std::size_t line) {
    if (!cell.empty())
      cell = with_context(fmt::format("line {}", line), [&] { return format_time(parse_time(cell, order)); });
  });
}

/// Where the separator is a semicolon, a spreadsheet starts a cell after each one, even inside quotes.
std::string with_formulas_escaped(const std::string& cell) {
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

void warn_of_similar_names(const std::vector<std::string>& columns, const std::vector<std::string_view>& names,
                           std::vector<std::string>& warnings) {
  for (const std::string_view name : names) {
    const auto similar = std::ranges::find_if(columns, [&](const std::string& column) {
      const std::size_t at = column.find(name);
      return at == 0 || (at != std::string::npos && !is_letter(column[at - 1]));
    });
    if (similar != columns.end() && std::ranges::count(columns, name) == 0)
      warnings.push_back(
          fmt::format("the column '{0}' is read as a plain label; if it is the {1}, name it '{1}'", *similar, name));
  }
}

}  // namespace

CsvTable parse_csv(std::string_view content, const CsvLayout& layout, std::vector<std::string>& warnings) {
  const std::string text = decode_text(content);
  std::string_view rest = text;
  for (std::size_t line = 1; line <= max_title_rows && !rest.empty(); ++line) {
    const std::string_view candidate = rest.substr(0, rest.find('\n'));
    for (const std::string_view column : layout.key_columns) {
      const auto separator = header_separator(candidate, column);
      if (!separator) continue;
      CsvTable table = read_table(RowReader(rest, *separator, line), column, warnings);
      resolve_date_order(table, layout.time_columns);
      warn_of_similar_names(table.columns, layout.special_columns, warnings);
      return table;
    }
    rest.remove_prefix(std::min(rest.size(), candidate.size() + 1));
  }
  if (content.starts_with("PK\3\4")) fail("it is a spreadsheet, such as .xlsx; save it as CSV");
  fail("no header row has a column named '{}'", join({layout.key_columns.begin(), layout.key_columns.end()}, "' or '"));
}

CsvTable read_csv(const std::string& path, std::uint64_t max_size, const CsvLayout& layout,
                  std::vector<std::string>& warnings) {
  std::vector<std::string> found;
  CsvTable table = with_context(path, [&] { return parse_csv(read_file(path, max_size), layout, found); });
  for (const std::string& warning : found) warnings.push_back(fmt::format("{}: {}", path, warning));
  return table;
}

std::string format_csv_row(const std::vector<std::string>& cells) {
  std::string row;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) row += ',';
    const std::string safe = with_formulas_escaped(printable(cell));
    const bool quoted = safe.find_first_of(",;\"") != std::string::npos || trim(safe).size() != safe.size();
    if (quoted) row += '"';
    for (const char c : safe) row.append(c == '"' ? 2 : 1, c);
    if (quoted) row += '"';
  }
  return row;
}

}  // namespace inquest
