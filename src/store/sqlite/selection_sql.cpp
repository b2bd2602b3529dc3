#include "store/sqlite/selection_sql.h"

#include <algorithm>

#include "base/text.h"

namespace inquest {
namespace {

/// Hexadecimal needs no escaping, so no text can inject SQL.
std::string literal(const std::string& text) {
  return fmt::format("CAST(x'{}' AS TEXT)", hex_bytes(as_bytes(text)));
}

std::string lacks_label(const std::string& key) {
  return fmt::format(
      "(+f.label_set NOT IN (SELECT in_set FROM set_labels WHERE key = {0})"
      " AND NOT EXISTS (SELECT 1 FROM own_labels WHERE of_case = f.n AND key = {0}))",
      literal(key));
}

std::string is_in_periods(const std::vector<HostPeriod>& periods) {
  if (periods.empty()) return "0";
  std::vector<std::string> rows;
  rows.reserve(periods.size());
  for (const HostPeriod& period : periods)
    rows.push_back(fmt::format("({}, {}, {})", literal(period.host), period.from, period.until));
  // CROSS JOIN fixes the order, so that SQLite indexes the periods, and passes over the names and the cases once.
  return fmt::format(
      "+f.n IN (WITH periods AS MATERIALIZED (SELECT n, column2 AS start, column3 AS stop FROM names CROSS JOIN "
      "(VALUES {}) ON column1 = lower(name)) SELECT c.n FROM case_facts c CROSS JOIN periods p ON p.n = c.host "
      "WHERE coalesce(c.time, {}) BETWEEN start AND stop - 1)",
      join(rows, ", "), HostPeriod::always);
}

}  // namespace

std::string selection_sql(const Selection& selection) {
  std::string sql = "1";
  if (selection.since) sql += fmt::format(" AND f.time >= {}", *selection.since);
  if (selection.until) sql += fmt::format(" AND f.time < {}", *selection.until);
  for (auto [key, values] : selection.values_by_key()) {
    std::string otherwise = std::ranges::count(values, absent_label) > 0 ? " OR " + lacks_label(key) : "";
    if (const auto periods = selection.inherited.find(key); periods != selection.inherited.end())
      otherwise += fmt::format(" OR {} AND {}", is_in_periods(periods->second), lacks_label(key));
    for (std::string& value : values) value = literal(value);
    if (key == "host") {
      sql += fmt::format(" AND f.host IN (SELECT n FROM names WHERE name IN ({}))", join(values, ", "));
    } else {
      sql += fmt::format(
          " AND (f.label_set IN (SELECT in_set FROM set_labels WHERE key = {0} AND value IN ({1}))"
          " OR +f.n IN (SELECT of_case FROM own_labels WHERE key = {0} AND value IN ({1})){2})",
          literal(key), join(values, ", "), otherwise);
    }
  }
  return sql;
}

std::string selection_sql(const CaseQuery& query) {
  std::string sql = selection_sql(query.selection);
  if (!query.cluster.empty())
    sql = fmt::format("f.cluster = (SELECT n FROM cluster_keys WHERE id = {}) AND {}", literal(query.cluster), sql);
  for (const auto& [trait, is_present] : query.traits) {
    sql +=
        fmt::format(" AND coalesce(f.traits, 0) {} (SELECT n FROM names WHERE instr(char(10) || name || char(10), {}))",
                    is_present ? "IN" : "NOT IN", literal("\n" + trait + "\n"));
  }
  return sql;
}

}  // namespace inquest
