#pragma once

#include <vector>

#include "dump/process_image.h"
#include "model/folded.h"
#include "unwind/system_call.h"
#include "unwind/unwinder.h"

namespace inquest {

/// The futex call that a thread is in, or was in when a signal came.
std::optional<FutexCall> futex_call_in(ProcessImage& image, const RawStack& stack);

/// Finds who waits for which glibc mutex, rwlock or join, from each thread's futex call and the lock's own bytes.
/// It needs no symbols. `calls` has an entry for each of the process's threads.
std::vector<Wait> find_waits(ProcessImage& image, const std::vector<std::optional<FutexCall>>& calls);

/// The cycles among one process's waits, each starting at its lowest thread id.
std::vector<Deadlock> find_deadlocks(const std::vector<Wait>& waits);

}  // namespace inquest
