#pragma once

#include <optional>

#include "study/exposure/baseline.h"

namespace inquest {

/// Sets a cluster's `introduced` and `last_seen_in` from the range of builds among its findings, if it has one.
void place_in_builds(const Cohort& cohort, Index cluster, ClusterStudy& entry);

/// The cluster's rate in each build: of the series that its findings name, or else of the longest that it has.
std::optional<BuildRates> rates_by_build(const Baseline& baseline, const std::vector<Finding>& findings);

/// The series with most builds that covers the bulk of some cases. A label is preferred to a module. Null if none does.
const BuildSeries* main_series(const Cohort& cohort, const FeatureCounts& cases);

}  // namespace inquest
