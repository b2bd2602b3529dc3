#include "store/sqlite/views.h"

#include "store/columns.h"

namespace inquest {
namespace {

std::string name_of(std::string_view column) {
  return fmt::format("(SELECT name FROM names WHERE n = f.{0}) AS {0}", column);
}

std::string stored(std::string_view column) {
  return fmt::format("json_extract(d.columns, '$.{0}') AS {0}", column);
}

constexpr std::string_view time_text = "strftime('%Y-%m-%dT%H:%M:%SZ', f.time, 'unixepoch')";

std::vector<std::pair<std::string, std::string>> views() {
  constexpr std::string_view each_case = "FROM case_facts f JOIN case_details d ON d.n = f.n";
  return {
      {"cases", "SELECT " + cases_view_body()},
      {"frames",
       fmt::format("SELECT d.id AS case_id, level, function, module, module_offset, file, line, inlined, trust {} "
                   "JOIN set_frames ON in_set = f.stack",
                   each_case)},
      {"modules",
       fmt::format("SELECT d.id AS case_id, name, version, build_id {} JOIN set_modules ON in_set = f.module_set",
                   each_case)},
      {"labels", fmt::format("SELECT d.id AS case_id, key, value {0} JOIN set_labels ON in_set = f.label_set "
                             "UNION ALL SELECT d.id, key, value {0} JOIN own_labels ON of_case = f.n "
                             "UNION ALL SELECT d.id, 'host', name {0} JOIN names ON names.n = f.host "
                             "UNION ALL SELECT d.id, 'time', {1} {0} WHERE f.time_source = {2}",
                             each_case, time_text, static_cast<int>(TimeSource::label))},
  };
}

}  // namespace

std::string cases_view_body() {
  std::string sql = fmt::format(
      "d.id AS id, k.id AS cluster, k.mechanism AS mechanism, k.site AS site, {}, {}, {} AS time, {}, d.path AS path, "
      "CASE f.time_source WHEN {} THEN 'file' WHEN {} THEN 'label' END AS time_source, {}, {}, {}",
      name_of("program"), name_of("host"), time_text, stored("signal"), static_cast<int>(TimeSource::file),
      static_cast<int>(TimeSource::label), name_of("message"), name_of("site_module"), name_of("suspect_module"));
  for (const MeasurementColumn& column : stored_columns()) sql += ", " + stored(column.name);
  return sql + " FROM case_facts f JOIN case_details d ON d.n = f.n JOIN cluster_keys k ON k.n = f.cluster";
}

void refresh_views(Database& database, bool permanently) {
  for (const auto& [name, select] : views()) {
    const std::string create = fmt::format("CREATE VIEW {} AS {}", name, select);
    if (database.integer("SELECT 1 FROM sqlite_schema WHERE name = ? AND sql = ?", name, create)) continue;
    database.execute(permanently ? fmt::format("DROP VIEW IF EXISTS {}; {}", name, create)
                                 : fmt::format("CREATE TEMP VIEW {} AS {}", name, select));
  }
}

}  // namespace inquest
