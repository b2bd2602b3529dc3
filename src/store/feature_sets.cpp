#include "store/feature_sets.h"

#include <algorithm>

namespace inquest {

FeatureSets::FeatureSets(Database& database, Population& population) : database_(database), population_(population) {
  // A value on fewer than three cases can never be a finding.
  Rows rows = database.select(
      "SELECT of_case, key, value FROM own_labels JOIN (SELECT key, value FROM own_labels GROUP BY 1, 2 HAVING "
      "count(*) >= 3) USING (key, value)");
  while (rows.next()) own_labels_[rows.integer(0)].push_back(feature(Feature::Kind::label, rows.text(1), rows.text(2)));
}

Index FeatureSets::feature(Feature::Kind kind, std::string name, std::string value) {
  const auto [entry, is_new] = feature_numbers_.try_emplace({kind, std::move(name), std::move(value)},
                                                            static_cast<Index>(feature_numbers_.size()));
  if (is_new) population_.features.push_back(entry->first);
  return entry->second;
}

Index FeatureSets::add_set(std::vector<Index> features) {
  std::sort(features.begin(), features.end());
  features.erase(std::unique(features.begin(), features.end()), features.end());
  const auto [entry, is_new] = set_numbers_.try_emplace(std::move(features), static_cast<Index>(set_numbers_.size()));
  if (is_new) population_.feature_sets.push_back(entry->first);
  return entry->second;
}

Index FeatureSets::of_labels(std::int64_t set, std::int64_t case_row) {
  const auto [entry, is_new] = by_stored_set_.try_emplace(set);
  if (is_new) {
    std::vector<Index> features;
    Rows rows = database_.select("SELECT key, value FROM set_labels WHERE in_set = ?", set);
    while (rows.next()) features.push_back(feature(Feature::Kind::label, rows.text(0), rows.text(1)));
    entry->second = add_set(std::move(features));
  }
  const auto own = own_labels_.find(case_row);
  if (own == own_labels_.end()) return entry->second;
  std::vector<Index> features = population_.feature_sets[entry->second];
  features.insert(features.end(), own->second.begin(), own->second.end());
  return add_set(std::move(features));
}

Index FeatureSets::of_modules(std::int64_t set) {
  const auto [entry, is_new] = by_stored_set_.try_emplace(set);
  if (is_new) {
    std::vector<Index> features;
    Rows rows = database_.select("SELECT name, version FROM set_modules WHERE in_set = ?", set);
    while (rows.next()) {
      features.push_back(feature(Feature::Kind::module, "module", rows.text(0)));
      if (!rows.is_null(1))
        features.push_back(feature(Feature::Kind::module_version, "module_version", rows.text(0) + "@" + rows.text(1)));
    }
    entry->second = add_set(std::move(features));
  }
  return entry->second;
}

}  // namespace inquest
