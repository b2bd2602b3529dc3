#pragma once

#include <map>
#include <optional>
#include <vector>

#include "study/cohort.h"

namespace inquest {

/// A feature, or a pair of features, that is correlated with a cluster.
struct Cause {
  std::vector<Index> features;
  std::vector<Index> ties;
  double p_adjusted = 1;
  /// Its share of the hours, if it was compared with the fleet.
  std::optional<double> fleet_share;
};

using CauseVisitor = std::function<void(Index cluster, const std::vector<Cause>& causes)>;

/// Finds each cluster's causes, clearest cluster first. An explained cluster is removed from the other clusters'
/// controls. Otherwise a large cluster caused by a library makes all others look correlated with its absence.
/// `busy` gives the period of each cluster that began or ended.
void find_causes(Cohort& cohort, const std::map<Index, Period>& busy, const CauseVisitor& visit);

}  // namespace inquest
