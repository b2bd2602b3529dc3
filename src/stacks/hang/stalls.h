#pragma once

#include "stacks/hang/wait_graph.h"

namespace inquest {

/// Finds the waits that will not end though they are in no cycle: a lock whose owner is gone, a process whose every
/// thread is blocked, and a cycle of waits with time limits.
std::vector<Stall> find_stalls(const WaitGraph& graph, const Paths& paths);

}  // namespace inquest
