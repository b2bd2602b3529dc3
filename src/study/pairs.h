#pragma once

#include <optional>

#include "study/baseline.h"

namespace inquest {

/// Finds two features that every case has and that are rare together, although neither is significant alone.
/// Without this test, a cause that few hosts have would be blamed on the busiest of those hosts.
std::optional<Excess> find_rare_pair(const Cohort& cohort, Index cluster, const Baseline& baseline,
                                     const FeatureCounts& cases, double limit);

}  // namespace inquest
