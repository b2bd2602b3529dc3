#include "store/sqlite/case_reader.h"

#include "codec/case_codec.h"

namespace inquest {

const Labels& CaseReader::label_set(std::int64_t set) {
  constexpr std::size_t max_cached = 20'000;
  if (label_sets_.size() > max_cached) label_sets_.clear();
  const auto [entry, is_new] = label_sets_.try_emplace(set);
  if (is_new) {
    for (Rows rows = database_.select("SELECT key, value FROM set_labels WHERE in_set = ?", set); rows.next();)
      entry->second[rows.text(0)] = rows.text(1);
  }
  return entry->second;
}

const std::vector<ModuleIdentity>& CaseReader::module_list(std::int64_t list) {
  constexpr std::size_t max_cached = 4000;
  if (module_lists_.size() > max_cached) module_lists_.clear();
  const auto [entry, is_new] = module_lists_.try_emplace(list);
  if (is_new) {
    Rows rows = database_.select("SELECT encoded FROM module_lists WHERE in_set = ?", list);
    if (rows.next()) entry->second = decode_modules(rows.blob(0));
  }
  return entry->second;
}

Circumstances CaseReader::circumstances(std::int64_t row) {
  Rows facts = database_.select(
      "SELECT path, time, time_source, label_set, (SELECT name FROM names WHERE n = f.host) "
      "FROM case_facts f JOIN case_details USING (n) WHERE n = ?",
      row);
  facts.next();
  Circumstances circumstances{.path = facts.text(0),
                              .labels = label_set(facts.integer(3)),
                              .time = facts.optional_integer(1),
                              .time_source = static_cast<TimeSource>(facts.integer(2))};
  if (!facts.is_null(4)) circumstances.labels["host"] = facts.text(4);
  for (Rows own = database_.select("SELECT key, value FROM own_labels WHERE of_case = ?", row); own.next();)
    circumstances.labels[own.text(0)] = own.text(1);
  return circumstances;
}

CaseSummary CaseReader::summary(std::int64_t row) {
  Rows rows = database_.select(
      "SELECT d.id, k.id, mechanism, site, (SELECT name FROM names WHERE n = f.program), "
      "json_extract(columns, '$.signal'), (SELECT name FROM names WHERE n = f.message) "
      "FROM case_facts f JOIN case_details d ON d.n = f.n JOIN cluster_keys k ON k.n = f.cluster WHERE f.n = ?",
      row);
  rows.next();
  return {rows.text(0), rows.text(1), rows.text(2), rows.text(3),
          rows.text(4), rows.text(5), rows.text(6), circumstances(row)};
}

Case CaseReader::whole(std::int64_t row) {
  Rows rows = database_.select(
      "SELECT id, observed, derived, module_list FROM case_details JOIN case_blobs USING (n) JOIN case_facts USING (n) "
      "WHERE n = ?",
      row);
  rows.next();
  Case stored{.id = rows.text(0), .circumstances = circumstances(row)};
  try {
    stored.observed = decode_observed(rows.blob(1));
    stored.derived = decode_derived(rows.blob(2));
    stored.derived.modules = module_list(rows.integer(3));
  } catch (const Error& error) {
    fail("{}: case {}: {}", database_.name(), stored.id, error.what());
  }
  return stored;
}

}  // namespace inquest
