#include "store/clickhouse/views.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "store/columns.h"

namespace inquest::clickhouse {
namespace {

constexpr std::string_view time_text =
    "concat(replaceOne(toString(toDateTime(toUInt32(c_time), 'UTC'), 'UTC'), ' ', 'T'), 'Z')";

std::string unless_empty(std::string_view name) {
  return fmt::format("nullIf(c_{0}, '') AS {0}", name);
}

std::string stored(const MeasurementColumn& column) {
  return fmt::format("if(visitParamHas(c_columns, '{0}'), visitParamExtract{1}(c_columns, '{0}'), NULL) AS `{0}`",
                     column.name, column.type == ColumnType::text ? "String" : "Int");
}

std::string cases_view(const std::string& cases) {
  std::vector<std::string> columns = {"c_id AS id", "c_cluster AS cluster", "c_mechanism AS mechanism"};
  for (const char* name : {"site", "program", "host"}) columns.push_back(unless_empty(name));
  columns.push_back(fmt::format("if(c_time >= 0, {}, NULL) AS time", time_text));
  for (const char* name : {"signal", "path"}) columns.push_back(unless_empty(name));
  std::vector<std::string> sources;
  for (int source = 1; source <= static_cast<int>(TimeSource::label); ++source)
    sources.push_back(fmt::format("'{}'", time_source_name(static_cast<TimeSource>(source))));
  columns.push_back(fmt::format("nullIf([{}][c_time_source], '') AS time_source", join(sources, ", ")));
  for (const char* name : {"message", "site_module", "suspect_module"}) columns.push_back(unless_empty(name));
  for (const MeasurementColumn& column : stored_columns()) columns.push_back(stored(column));
  return fmt::format("SELECT {} FROM {}", join(columns, ", "), cases);
}

std::vector<std::pair<std::string, std::string>> views(const std::string& database) {
  const std::string cases = fmt::format("`{}`.case_rows FINAL", database);
  // Only ALL INNER JOIN, with named subqueries, means the same to old and new servers.
  const auto with_rows = [&](std::string_view table, std::string_view key) {
    return fmt::format(
        "FROM (SELECT c_id, {0} FROM {1}) AS c ALL INNER JOIN (SELECT * FROM `{2}`.{3} FINAL) AS r USING ({0})", key,
        cases, database, table);
  };
  return {
      {"cases", cases_view(cases)},
      {"frames",
       fmt::format("SELECT c_id AS case_id, c_level AS level, {}, {}, nullIf(c_offset, 0) AS module_offset, {}, "
                   "nullIf(c_line, 0) AS line, c_inlined AS inlined, {} {}",
                   unless_empty("function"), unless_empty("module"), unless_empty("file"), unless_empty("trust"),
                   with_rows("stack_rows", "c_stack"))},
      {"modules", fmt::format("SELECT c_id AS case_id, {}, nullIf(c_module_version, '') AS version, {} {}",
                              unless_empty("name"), unless_empty("build_id"), with_rows("module_rows", "c_modules"))},
      {"labels",
       fmt::format(
           "SELECT c_id AS case_id, key, value FROM {} ARRAY JOIN arrayConcat(c_keys, ['host', 'time']) AS key, "
           "arrayConcat(c_values, [c_host, if(c_time_source = {}, {}, '')]) AS value WHERE value != ''",
           cases, static_cast<int>(TimeSource::label), time_text)},
  };
}

}  // namespace

void refresh_views(const Connection& connection, const std::set<std::string>& table_names) {
  // The server reformats a view's SQL, so the SQL cannot be compared. A hash of it is kept in a dummy view's name.
  constexpr std::string_view stamp_start = "inquest_views_";
  const auto all = views(connection.location().database);
  std::string text;
  for (const auto& [name, select] : all) text += select;
  const std::string stamp = std::string(stamp_start) + hash_in_hex(text, 12);
  if (table_names.contains(stamp)) return;
  for (const std::string& name : table_names) {
    const bool is_view = std::ranges::any_of(all, [&](const auto& view) { return view.first == name; });
    if (is_view || (name.starts_with(stamp_start) && std::ranges::all_of(name, is_word_char)))
      connection.execute("DROP TABLE IF EXISTS " + name);
  }
  for (const auto& [name, select] : all)
    connection.execute(fmt::format("CREATE VIEW IF NOT EXISTS {} AS {}", name, select));
  connection.execute(fmt::format("CREATE VIEW IF NOT EXISTS {} AS SELECT 1", stamp));
}

}  // namespace inquest::clickhouse
