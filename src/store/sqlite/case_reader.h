#pragma once

#include <unordered_map>

#include "model/records.h"
#include "store/sqlite/sqlite.h"

namespace inquest {

/// Reads cases by their row number. It caches the sets that cases share, so use it within one transaction only.
class CaseReader {
 public:
  explicit CaseReader(Database& database) : database_(database) {}

  Circumstances circumstances(std::int64_t row);
  CaseSummary summary(std::int64_t row);
  Case whole(std::int64_t row);
  const Labels& label_set(std::int64_t set);

 private:
  const std::vector<ModuleIdentity>& module_list(std::int64_t list);

  Database& database_;
  std::unordered_map<std::int64_t, Labels> label_sets_;
  std::unordered_map<std::int64_t, std::vector<ModuleIdentity>> module_lists_;
};

}  // namespace inquest
