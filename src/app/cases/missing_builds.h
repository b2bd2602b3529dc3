#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/case.h"
#include "model/results.h"

namespace inquest {

/// What one case lacked, in the form in which a worker sends it.
Bytes pack_missing_builds(const Derived& derived);

/// Adds up what a run's cases lacked.
class MissingBuilds {
 public:
  void add(ByteView packed);
  /// Those that left most cases with unnamed frames are first.
  std::vector<MissingBuild> list() const;

 private:
  std::map<std::string, MissingBuild> by_build_id_;
};

}  // namespace inquest
