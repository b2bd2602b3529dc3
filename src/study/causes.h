#pragma once

#include <map>
#include <optional>
#include <vector>

#include "study/cohort.h"

namespace inquest {

/// A feature, or a pair, that goes with a cluster.
struct Cause {
  std::vector<Index> features;
  std::vector<Index> ties;
  double p_adjusted = 1;
  /// Its share of the hours, if it was compared with the fleet.
  std::optional<double> fleet_share;
};

using CauseVisitor = std::function<void(Index cluster, const std::vector<Cause>& causes)>;

/// Finds each cluster's causes. The clearest cluster goes first, and after its visit is taken out of the others'
/// controls, so that a large cluster tied to a library does not make all the rest look tied to its absence.
/// `busy` gives the period of each cluster that began or ended.
void find_causes(Cohort& cohort, const std::map<Index, Period>& busy, const CauseVisitor& visit);

}  // namespace inquest
