#include <cstdlib>

#include "base/scanner.h"
#include "store/clickhouse/reading.h"
#include "store/columns.h"

namespace inquest::clickhouse {
namespace {

std::string unescaped(std::string_view cell) {
  constexpr std::string_view letters = "bfnrt0";
  constexpr std::string_view meanings("\b\f\n\r\t\0", letters.size());
  std::string text;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    const bool escaped = cell[i] == '\\' && i + 1 < cell.size();
    if (escaped) ++i;
    const std::size_t letter = escaped ? letters.find(cell[i]) : std::string_view::npos;
    text += letter != std::string_view::npos ? meanings[letter] : cell[i];
  }
  return text;
}

SqlValue value_of(std::string_view cell, std::string_view type, bool is_address) {
  if (cell == "\\N") return {};
  Scanner kind(type);
  kind.skip("LowCardinality(");
  kind.skip("Nullable(");
  const bool is_integer = kind.skip("Int") || kind.skip("UInt");
  if (const auto number = is_integer ? parse_integer(cell) : std::nullopt)
    return is_address ? SqlValue(hex(*number)) : *number;
  if (kind.skip("Float") || kind.skip("Decimal")) return std::strtod(std::string(cell).c_str(), nullptr);
  return unescaped(cell);
}

Answer ask(const Connection& connection, std::string_view sql) {
  while (trim(sql).ends_with(';')) sql = trim(sql).substr(0, trim(sql).size() - 1);
  if (trim(sql).empty()) fail("the query is empty");
  // The server would refuse these too, but with a confusing syntax error about the FORMAT clause.
  const std::string verb = to_lower(Scanner(trim(sql)).take_while(is_letter));
  const bool writes =
      contains(" insert delete update alter drop create truncate rename attach detach optimize system kill set ",
               " " + verb + " ");
  try {
    if (!writes) return connection.select_read_only(std::string(sql), "TabSeparatedWithNamesAndTypes");
  } catch (const ServerError& error) {
    if (!error.is_read_only_violation()) throw;
  }
  fail("`sql` is read-only: give it a SELECT");
}

}  // namespace

QueryResult run_user_query(const Connection& connection, std::string_view sql) {
  const Answer answer = ask(connection, sql);
  std::string_view rest = as_text(answer.bytes());
  const auto next_row = [&] {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    return split(line, '\t');
  };
  QueryResult result;
  std::vector<bool> is_address;
  for (const std::string_view name : next_row())
    is_address.push_back(is_address_column(result.columns.emplace_back(unescaped(name))));
  const std::vector<std::string_view> types = next_row();
  while (!rest.empty()) {
    check_result_size(result);
    const std::vector<std::string_view> cells = next_row();
    // A blank line comes before the row of WITH TOTALS.
    if (cells.size() != types.size() || cells.size() != is_address.size()) continue;
    auto& row = result.rows.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) row.push_back(value_of(cells[i], types[i], is_address[i]));
  }
  return result;
}

}  // namespace inquest::clickhouse
