#pragma once

#include "stacks/hang/wait_graph.h"

namespace inquest {

/// Follows the graph to its cycles and culprits. The summary is empty unless the processes are the ranks of a job.
Hang explain_hang(const WaitGraph& graph);

}  // namespace inquest
