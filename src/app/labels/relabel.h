#pragma once

#include <string>
#include <vector>

#include "store/store.h"

namespace inquest {

struct RelabelOptions {
  /// Ids, or their starts. With none, every case that the query selects.
  std::vector<std::string> cases;
  CaseQuery query;
  /// These beat the CSV.
  Circumstances labels;
  std::vector<std::string> removed_keys;
  std::string csv_path;
};

struct RelabelResult {
  /// Cases that changed; and those of them in which a label was given another value.
  std::uint64_t changed = 0;
  std::uint64_t replaced = 0;
  std::uint64_t unchanged = 0;
};

/// All is checked before anything is changed.
RelabelResult relabel(Store& store, const RelabelOptions& options, Warnings& warnings);

}  // namespace inquest
