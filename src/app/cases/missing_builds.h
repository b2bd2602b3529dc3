#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/case.h"
#include "model/results.h"

namespace inquest {

/// The builds whose binary or symbols were missing for one case.
std::vector<MissingBuild> missing_builds_of(const Derived& derived);

/// Totals the missing builds of many cases.
class MissingBuilds {
 public:
  void add(const std::vector<MissingBuild>& builds);
  /// Sorted by the number of cases with unnamed frames, highest first.
  std::vector<MissingBuild> list() const;

 private:
  std::map<std::string, MissingBuild> by_build_id_;
};

}  // namespace inquest
