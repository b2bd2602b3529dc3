#pragma once

#include <vector>

#include "study/verdict/machines.h"

namespace inquest {

/// Gives each cluster its verdict, which is about the bulk of its episodes, and says why where it has no finding.
/// `clusters` are in the population's order, and have their findings.
void judge_clusters(const Controls& controls, const std::vector<MachineStory>& machines,
                    std::vector<ClusterStudy>& clusters);

}  // namespace inquest
