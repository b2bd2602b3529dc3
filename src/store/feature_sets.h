#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "model/population.h"
#include "store/sqlite.h"

namespace inquest {

/// Turns the store's sets of labels and of modules into a population's `features` and `feature_sets`.
class FeatureSets {
 public:
  FeatureSets(Database& database, Population& population);

  /// For a case's set of labels, with any labels that it holds apart from the set.
  Index of_labels(std::int64_t set, std::int64_t case_row);
  Index of_modules(std::int64_t set);

 private:
  Index feature(Feature::Kind kind, std::string name, std::string value);
  Index add_set(std::vector<Index> features);

  Database& database_;
  Population& population_;
  std::map<Feature, Index> feature_numbers_;
  std::map<std::vector<Index>, Index> set_numbers_;
  std::unordered_map<std::int64_t, Index> by_stored_set_;
  std::unordered_map<std::int64_t, std::vector<Index>> own_labels_;
};

}  // namespace inquest
