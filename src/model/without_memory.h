#pragma once

// What a case keeps under --no-memory. These are allow-lists: a field that is added to a case is dropped until it is
// listed here, so that it cannot leak a process's data by default.

#include "model/case.h"

namespace inquest {

/// For a stored or uploaded case: no bytes of the process's memory, other than its abort or exception message.
Case without_memory(Case full);

/// For a report, which is passed round more widely: also no registers and no measurements.
Case without_machine_state(Case full);

}  // namespace inquest
