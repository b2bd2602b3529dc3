#include "store/views.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/unicode.h"
#include "model/measurements.h"

namespace inquest {
namespace {

std::string name_of(std::string_view column) {
  return fmt::format("(SELECT name FROM names WHERE n = f.{0}) AS {0}", column);
}

std::string stored(std::string_view column) {
  return fmt::format("json_extract(d.columns, '$.{0}') AS {0}", column);
}

constexpr std::string_view time_text = "strftime('%Y-%m-%dT%H:%M:%SZ', f.time, 'unixepoch')";

std::string cases_view() {
  std::string sql = fmt::format(
      "SELECT d.id AS id, k.id AS cluster, k.mechanism AS mechanism, k.site AS site, {}, {}, {} AS time, {}, d.path AS "
      "path, "
      "CASE f.time_source WHEN 1 THEN 'file' WHEN 2 THEN 'label' END AS time_source, {}, {}, {}",
      name_of("program"), name_of("host"), time_text, stored("signal"), name_of("message"), name_of("site_module"),
      name_of("suspect_module"));
  for (const std::string_view column :
       {"confidence", "summary", "signal_code", "fault_address", "sender_pid", "crashing_thread", "analyser_version"}) {
    sql += ", " + stored(column);
  }
  for (const std::string_view name : x86_64::architecture.register_names) sql += ", " + stored(name);
  for (const MeasurementColumn& column : measurement_columns()) sql += ", " + stored(column.name);
  return sql + " FROM case_facts f JOIN case_details d ON d.n = f.n JOIN cluster_keys k ON k.n = f.cluster";
}

std::vector<std::pair<std::string, std::string>> views() {
  constexpr std::string_view each_case = "FROM case_facts f JOIN case_details d ON d.n = f.n";
  return {
      {"cases", cases_view()},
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
                             "UNION ALL SELECT d.id, 'time', {1} {0} WHERE f.time_source = 2",
                             each_case, time_text)},
  };
}

}  // namespace

void refresh_views(Database& database, bool permanently) {
  for (const auto& [name, select] : views()) {
    const std::string create = fmt::format("CREATE VIEW {} AS {}", name, select);
    if (database.integer("SELECT 1 FROM sqlite_schema WHERE name = ? AND sql = ?", name, create)) continue;
    database.execute(permanently ? fmt::format("DROP VIEW IF EXISTS {}; {}", name, create)
                                 : fmt::format("CREATE TEMP VIEW {} AS {}", name, select));
  }
}

std::string case_columns(const Derived& derived) {
  nlohmann::json columns = {{"analyser_version", derived.analyser_version}};
  const auto text = [&](const std::string& name, std::string_view value) {
    if (!value.empty()) columns[name] = to_valid_utf8(value);
  };
  const auto number = [&](std::string_view name, std::optional<std::uint64_t> value) {
    if (value) columns[std::string(name)] = static_cast<std::int64_t>(*value);
  };
  text("signal", derived.signal);
  text("signal_code", derived.signal_code);
  text("confidence", confidence_name(derived.confidence));
  text("summary", derived.summary);
  number("fault_address", derived.fault_address);
  number("sender_pid", derived.sender_pid);
  if (!derived.threads.empty()) number("crashing_thread", derived.threads.front().id);
  Register reg = 0;
  for (const std::string_view name : x86_64::architecture.register_names) number(name, derived.registers.get(reg++));
  for (const auto& [name, value] : derived.measurements) {
    if (const auto* words = std::get_if<std::string>(&value)) {
      text(name, *words);
    } else {
      number(name, std::get<std::int64_t>(value));
    }
  }
  return columns.dump();
}

bool is_address_column(std::string_view name) {
  const auto columns = measurement_columns();
  return name == "fault_address" || name == "module_offset" ||
         x86_64::architecture.find_register(name) != no_register ||
         std::any_of(columns.begin(), columns.end(),
                     [&](const auto& c) { return c.name == name && c.type == ColumnType::address; });
}

}  // namespace inquest
