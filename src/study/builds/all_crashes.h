#pragma once

#include <optional>
#include <vector>

#include "study/model/causes.h"

namespace inquest {

/// Finds the builds that raise the rate of many clusters together, where each is too small to show it.
/// `clusters` are the studies of the population's clusters, in its order.
std::optional<OverallFinding> study_all_crashes(const Controls& controls, const CauseFinder& finder,
                                                const std::vector<ClusterStudy>& clusters);

}  // namespace inquest
