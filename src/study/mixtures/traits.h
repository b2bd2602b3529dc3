#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "model/finding.h"
#include "study/exposure/controls.h"

namespace inquest {

/// Finds the measurements that set a cluster apart from all other crashes.
class TraitFinder {
 public:
  explicit TraitFinder(const Controls& controls);

  /// The most distinctive first.
  std::vector<Trait> traits_of(Index cluster) const;

 private:
  /// The weight that has any value of each measurement. Imported cases may have none.
  std::map<std::string_view, double> measured(const FeatureCounts& tally) const;
  FeatureCounts tally_controls(const Cells& cells) const;

  const Controls& controls_;
  const Cohort& cohort_;
  FeatureCounts all_;
  std::map<std::string_view, double> all_measured_;
};

}  // namespace inquest
