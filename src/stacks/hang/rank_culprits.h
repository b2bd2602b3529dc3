#pragma once

#include "stacks/hang/ranks.h"

namespace inquest {

/// Adds the ranks that the others wait for, or that differ from their group, and the cycles that pass through a
/// collective. `hang` already has the other deadlocks, in the order of `paths`, and the roll call.
void blame_ranks(const WaitGraph& graph, const Paths& paths, const std::vector<RankState>& ranks, Hang& hang);

}  // namespace inquest
