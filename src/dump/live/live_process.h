#pragma once

#include "dump/snapshot.h"

namespace inquest {

/// Stacks and locks are copied while the process is stopped. Any other memory is read later, from the running process.
Snapshot snapshot_of_process(ThreadId pid);

}  // namespace inquest
