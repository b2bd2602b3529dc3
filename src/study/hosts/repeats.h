#pragma once

#include <vector>

#include "study/hosts/weights.h"

namespace inquest {

/// The hosts on which a cluster comes back more than chance allows, highest rate first. `counts` has at least every
/// host with an episode, and `hosts` is how many could have had one.
std::vector<RepeatHost> find_repeat_hosts(const Cohort& cohort, const std::vector<HostCount>& counts, double hosts,
                                          const std::vector<OutlierHost>& outliers, const Dispersion& common);

}  // namespace inquest
