#pragma once

#include <vector>

#include "model/finding.h"
#include "study/causes.h"
#include "study/hosts.h"

namespace inquest {

/// Gives a cluster's named hosts and causes their counts, ties and shadows. Those that cover most come first.
std::vector<Finding> describe_findings(const Cohort& cohort, Index cluster, const std::vector<NamedHost>& hosts,
                                       const std::vector<Cause>& causes);

}  // namespace inquest
