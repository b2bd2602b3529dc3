#pragma once

#include "model/wait.h"
#include "runtime/waiting/parked_thread.h"
#include "signature/parallel_calls.h"

namespace inquest {

/// Fills in the peer, the tag and the communicator of a thread's MPI call, as far as the stack still shows them.
void read_mpi_arguments(ProcessImage& image, const ParkedThread& thread, const ParallelCall& call, Wait& wait);

}  // namespace inquest
