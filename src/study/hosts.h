#pragma once

#include <optional>
#include <vector>

#include "study/cohort.h"

namespace inquest {

struct NamedHost {
  Index host = 0;
  double p_adjusted = 1;
};

/// Finds the hosts that have more of a cluster than their share of other crashes explains, and lowers their weight.
std::vector<NamedHost> name_hosts(Cohort& cohort, Index cluster);

/// Finds the hosts that have too many of the rare crashes, each of which is too small a cluster to study.
std::vector<NamedHost> hosts_with_many_rare_crashes(const Cohort& cohort);

}  // namespace inquest
