#pragma once

#include <functional>
#include <set>
#include <string>

#include "model/comparison.h"
#include "model/results.h"
#include "study/exposure/controls.h"

namespace inquest {

/// Compares the crashes that have one feature with those that have another: two releases, as a rule.
/// `seen_before` holds the ids of the clusters that are known not to be new.
ReleaseComparison compare_releases(Controls& controls, Index old_release, Index new_release,
                                   const std::set<std::string>& seen_before, Warnings& warnings);

/// The ids of the clusters that were seen before a release: in the old one or any earlier build, or, in cases that
/// name no build, before the release first appeared.
std::set<std::string> clusters_seen_before(const Cohort& cohort, Index old_release, Index new_release);

}  // namespace inquest
