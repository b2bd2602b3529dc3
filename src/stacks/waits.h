#pragma once

#include <vector>

#include "dump/process_image.h"
#include "model/folded.h"
#include "unwind/unwinder.h"

namespace inquest {

/// Finds who waits for which glibc mutex, rwlock or join, from each thread's futex call and the lock's own bytes.
/// It needs no symbols. `stacks` holds one stack for each of the process's threads.
std::vector<Wait> find_waits(ProcessImage& image, const std::vector<RawStack>& stacks);

/// The cycles among one process's waits, each starting at its lowest thread id.
std::vector<Deadlock> find_deadlocks(const std::vector<Wait>& waits);

}  // namespace inquest
