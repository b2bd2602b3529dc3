#include "app/study/fleet_file.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/scanner.h"
#include "base/text.h"
#include "base/time.h"
#include "input/csv.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_file_size = std::uint64_t{256} << 20;
constexpr double max_hours = 1e12;

/// Removes the spaces and apostrophes that group thousands.
std::string without_digit_grouping(std::string_view text) {
  constexpr auto separators = std::to_array<std::string_view>({" ", "'", "\u2009", "\u202f", "\u2019"});
  std::string kept;
  for (Scanner rest(text); !rest.done();) {
    if (std::ranges::any_of(separators, [&](std::string_view separator) { return rest.skip(separator); })) continue;
    kept += rest.peek();
    rest.skip(rest.rest().substr(0, 1));
  }
  return kept;
}

/// The number's decimal mark, '.' or ','. Nothing if the number does not show it, as in "1,234" and "1234".
std::optional<char> decimal_mark_of(const std::string& number) {
  const std::size_t first = number.find_first_of(".,");
  const std::size_t last = number.find_last_of(".,");
  if (first == std::string::npos) return std::nullopt;
  if (first != last) return number[first] != number[last] ? number[last] : number[last] == '.' ? ',' : '.';
  const bool could_group = first >= 1 && first <= 3 && number.front() != '0' && number.size() - first == 4;
  return could_group ? std::nullopt : std::optional(number[first]);
}

/// The column's decimal mark. Nothing if the mark is ambiguous and a wrong choice would change the study.
std::optional<char> decimal_mark_of(const CsvTable& table, std::size_t column) {
  bool has_bare_number = false;
  char mark = '.';
  for (const CsvRow& row : table.rows) {
    const std::string number = without_digit_grouping(row.cells[column]);
    if (const auto shown = decimal_mark_of(number)) return shown;
    const std::size_t place = number.find_first_of(".,");
    if (place != std::string::npos) mark = number[place];
    has_bare_number = has_bare_number || (place == std::string::npos && !number.empty());
  }
  // Only the ratios between hours matter, so a factor of 1,000 in every row is harmless.
  return has_bare_number ? std::nullopt : std::optional(mark);
}

double parse_hours(const std::string& text, std::optional<char> column_mark) {
  std::string digits = without_digit_grouping(text);
  const std::optional<char> own_mark = decimal_mark_of(digits);
  if (!own_mark && !column_mark && digits.find_first_of(".,") != std::string::npos)
    fail("the hours '{}' could be read two ways; save the column with one decimal place, or no separators", text);
  std::erase(digits, own_mark.value_or(column_mark.value_or('.')) == '.' ? ',' : '.');
  std::replace(digits.begin(), digits.end(), ',', '.');
  double hours = 0;
  const char* const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, hours);
  if (error != std::errc() || end != last || std::isnan(hours) || hours < 0 || hours > max_hours)
    fail("'{}' is not a number of hours", text);
  return hours;
}

/// Values that differ only in letter case all get the commonest spelling.
void unify_spellings(Fleet& fleet) {
  std::map<std::pair<std::string, std::string>, std::map<std::string, std::size_t>> spellings;
  for (const FleetEntry& entry : fleet) {
    for (const auto& [key, value] : entry.labels) ++spellings[{key, to_lower(value)}][value];
  }
  std::map<std::pair<std::string, std::string>, std::string> commonest;
  for (const auto& [label, counts] : spellings)
    commonest[label] = std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; })->first;
  for (FleetEntry& entry : fleet) {
    for (auto& [key, value] : entry.labels) value = commonest.at({key, to_lower(value)});
  }
}

FleetEntry read_entry(const CsvTable& table, const CsvRow& row, std::optional<char> decimal_mark) {
  FleetEntry entry;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const std::string& column = table.columns[i];
    const std::string& cell = row.cells[i];
    if (cell.empty() || column.empty()) continue;
    if (column == "host") {
      entry.host = cell;
    } else if (column == "hours") {
      entry.hours = parse_hours(cell, decimal_mark);
    } else if (column == "from") {
      entry.from = parse_time(cell);
    } else if (column == "until") {
      entry.until = parse_time(cell);
    } else if (column != "time") {
      entry.labels[column] = cell;
    }
  }
  if (entry.host.empty()) fail("it names no host");
  if (entry.from && entry.until && *entry.until < *entry.from) fail("`until` is before `from`");
  return entry;
}

}  // namespace

Fleet read_fleet(const std::string& path, std::vector<std::string>& warnings) {
  const CsvLayout layout{
      .key_columns = {"host"}, .time_columns = {"from", "until", "time"}, .special_columns = {"hours"}};
  const CsvTable table = read_csv(path, max_file_size, layout, warnings);
  return with_context(path, [&] {
    const auto hours = std::ranges::find(table.columns, "hours");
    const auto decimal_mark =
        hours == table.columns.end() ? std::nullopt : decimal_mark_of(table, hours - table.columns.begin());
    Fleet fleet;
    fleet.reserve(table.rows.size());
    for (const CsvRow& row : table.rows)
      fleet.push_back(
          with_context(fmt::format("line {}", row.line), [&] { return read_entry(table, row, decimal_mark); }));
    if (fleet.empty()) fail("it lists no hosts");
    unify_spellings(fleet);
    return fleet;
  });
}

}  // namespace inquest
