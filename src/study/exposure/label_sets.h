#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/population.h"

namespace inquest {

/// Adds a fleet's labels, and the sets that they make, to a population.
class LabelSets {
 public:
  explicit LabelSets(Population& population);

  Index of(const std::map<std::string, std::string>& labels);
  Index common_to(Index set, Index other);
  /// `own`, with those of `more` whose keys it lacks.
  Index filled_from(Index own, Index more);

  /// Every label of the cases and the fleet, with its number.
  const std::map<Feature, Index>& labels() const { return labels_; }

 private:
  Index set_of(std::vector<Index> features);

  Population& population_;
  std::map<Feature, Index> labels_;
  std::map<std::vector<Index>, Index> sets_;
};

}  // namespace inquest
