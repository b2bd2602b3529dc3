#pragma once

#include <optional>
#include <vector>

#include "model/finding.h"
#include "study/counts/cohort.h"

namespace inquest {

/// A label's key that is given in lower case matches any letter case.
std::optional<Index> find_feature(const Population& population, const Feature& feature);

/// The features that have a fix: the one that it names and, if that is a build, every later one. A version number
/// need not have been seen itself. A hash that was never seen is followed by the builds that appeared after the fix
/// was noted.
std::vector<Index> features_with_fix(const Cohort& cohort, const Fix& fix);

}  // namespace inquest
