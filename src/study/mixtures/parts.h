#pragma once

#include <vector>

#include "study/mixtures/mixtures.h"

namespace inquest {

struct Mixture {
  /// The cluster before it was split. It has no findings yet.
  ClusterStudy whole;
  std::vector<Part> parts;
};

/// Makes each part of each mixture a cluster of the population, and lists their ids in the whole.
void separate_parts(Population& population, std::vector<Mixture>& mixtures);

/// Adds a mixture to the studies of its parts. It has their findings, and their verdict if they agree.
void add_whole(Mixture mixture, std::vector<ClusterStudy>& entries);

}  // namespace inquest
