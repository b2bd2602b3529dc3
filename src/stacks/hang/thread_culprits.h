#pragma once

#include "stacks/hang/wait_graph.h"

namespace inquest {

/// "is running in converge (mpi.c:12)", "is in load (a.c:3), and waits for data from pipe:[7]".
std::string doing_in_words(const WaitGraph& graph, ThreadAt thread);

/// Adds the threads that hold a lock which others wait for, where something shows that they will not soon release it.
void blame_threads(const WaitGraph& graph, const Paths& paths, Hang& hang);

}  // namespace inquest
