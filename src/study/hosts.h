#pragma once

#include <map>
#include <vector>

#include "study/cohort.h"

namespace inquest {

struct NamedHost {
  Index host = 0;
  double p_adjusted = 1;
  /// The share of the episodes that it was expected to have.
  double expected_share = 0;
};

std::map<Index, std::uint64_t> episodes_by_host(const Cells& cells);

/// The hosts that have more of `cases`, which are some or all of a cluster, than their size explains.
std::vector<NamedHost> find_hosts(const Cohort& cohort, Index cluster, const Cells& cases);

/// Finds the hosts that have too many of the rare crashes, each of which is too small a cluster to study.
std::vector<NamedHost> hosts_with_many_rare_crashes(const Cohort& cohort);

}  // namespace inquest
