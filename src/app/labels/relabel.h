#pragma once

#include <string>
#include <vector>

#include "store/store.h"

namespace inquest {

struct RelabelOptions {
  /// Ids or id prefixes. If empty, every case that the query selects.
  std::vector<std::string> cases;
  CaseQuery query;
  /// These override the CSV.
  Circumstances labels;
  std::vector<std::string> removed_keys;
  std::string csv_path;
};

struct RelabelResult {
  std::uint64_t changed = 0;
  /// Changed cases in which an existing label got another value.
  std::uint64_t replaced = 0;
  std::uint64_t unchanged = 0;
};

/// Checks all its input before it changes any case.
RelabelResult relabel(Store& store, const RelabelOptions& options, Warnings& warnings);

}  // namespace inquest
