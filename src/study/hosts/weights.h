#pragma once

#include <vector>

#include "study/hosts/outliers.h"

namespace inquest {

/// What the study knows about hosts before it looks for causes.
struct HostEffects {
  Dispersion dispersion;
  /// By cluster.
  std::vector<std::vector<OutlierHost>> outliers;
  std::vector<OutlierHost> with_rare_crashes;
};

/// Finds the outliers and the repeats, and lowers their weights in the controls.
HostEffects weigh_hosts(Controls& controls);

/// A weight for each of one cluster's cells, so that no host speaks for all that share a label with it. An outlier
/// counts for one episode, or for its expected number. Repeats on other hosts count for less than first occurrences.
std::vector<double> weigh_episodes(const Controls& controls, Index cluster, const Dispersion& dispersion,
                                   const std::vector<OutlierHost>& outliers);

}  // namespace inquest
