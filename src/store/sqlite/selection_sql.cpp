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

}  // namespace

std::string selection_sql(const Selection& selection) {
  std::string sql = "1";
  if (selection.since) sql += fmt::format(" AND f.time >= {}", *selection.since);
  if (selection.until) sql += fmt::format(" AND f.time < {}", *selection.until);
  for (auto [key, values] : selection.values_by_key()) {
    const bool or_absent = std::ranges::count(values, absent_label) > 0;
    for (std::string& value : values) value = literal(value);
    if (key == "host") {
      sql += fmt::format(" AND f.host IN (SELECT n FROM names WHERE name IN ({}))", join(values, ", "));
    } else {
      sql += fmt::format(
          " AND (f.label_set IN (SELECT in_set FROM set_labels WHERE key = {0} AND value IN ({1}))"
          " OR +f.n IN (SELECT of_case FROM own_labels WHERE key = {0} AND value IN ({1})){2})",
          literal(key), join(values, ", "), or_absent ? " OR " + lacks_label(key) : "");
    }
  }
  return sql;
}

std::string selection_sql(const CaseQuery& query) {
  if (query.cluster.empty()) return selection_sql(query.selection);
  return fmt::format("f.cluster = (SELECT n FROM cluster_keys WHERE id = {}) AND {}", literal(query.cluster),
                     selection_sql(query.selection));
}

}  // namespace inquest
