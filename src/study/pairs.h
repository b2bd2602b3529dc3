#pragma once

#include <optional>

#include "study/baseline.h"

namespace inquest {

/// Two features that every case has, and that are rare together, though neither would pass alone. Without this, a
/// cause that few hosts have is put down to the busiest of them.
std::optional<Excess> find_rare_pair(const Cohort& cohort, Index cluster, const Baseline& baseline,
                                     const FeatureCounts& cases, double limit);

}  // namespace inquest
