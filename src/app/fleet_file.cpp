#include "app/fleet_file.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/csv.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace inquest {
namespace {

constexpr std::uint64_t max_file_size = std::uint64_t{256} << 20;
constexpr double max_hours = 1e12;

/// Takes "1234.5", "1,234.5", "1.234,5", "1 234,5" and "1'234.5". "1,234" could be either, and is refused.
double parse_hours(const std::string& text) {
  std::string digits;
  for (const char c : text) {
    // The bytes above ASCII are those of the no-break spaces that group thousands.
    if (c != ' ' && c != '\'' && static_cast<unsigned char>(c) < 0x80) digits += c;
  }
  const std::size_t comma = digits.rfind(',');
  const std::size_t point = digits.rfind('.');
  if (comma != std::string::npos) {
    const bool groups = digits.find(',') != comma || (point != std::string::npos && point > comma);
    if (!groups && point == std::string::npos && digits.size() - comma == 4 && comma <= 3 && digits.front() != '0')
      fail("the hours '{}' could be read two ways; save the column without separators for thousands", text);
    std::erase(digits, groups ? ',' : '.');
    std::replace(digits.begin(), digits.end(), ',', '.');
  }
  double hours = 0;
  const char* const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, hours);
  if (error != std::errc() || end != last || std::isnan(hours) || hours < 0 || hours > max_hours)
    fail("'{}' is not a number of hours", text);
  return hours;
}

FleetEntry read_entry(const CsvTable& table, const CsvRow& row) {
  FleetEntry entry;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const std::string& column = table.columns[i];
    const std::string& cell = row.cells[i];
    if (cell.empty() || column.empty()) continue;
    if (column == "host") {
      entry.host = cell;
    } else if (column == "hours") {
      entry.hours = parse_hours(cell);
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

Fleet read_fleet(const std::string& path) {
  return naming_file(path, [&] {
    const CsvTable table = parse_csv(read_file(path, max_file_size), "host");
    Fleet fleet;
    fleet.reserve(table.rows.size());
    for (const CsvRow& row : table.rows)
      fleet.push_back(naming_file(fmt::format("line {}", row.line), [&] { return read_entry(table, row); }));
    if (fleet.empty()) fail("it lists no hosts");
    return fleet;
  });
}

}  // namespace inquest
