#pragma once

#include <optional>
#include <vector>

#include "arch/system_call.h"
#include "dump/process_image.h"
#include "model/folded.h"
#include "runtime/libc/libc.h"
#include "unwind/unwinder.h"

namespace inquest {

/// The futex call that a thread is in, or was in when a signal handler interrupted it.
std::optional<FutexCall> futex_call_in(ProcessImage& image, const RawStack& stack);

/// Finds which threads wait for which lock or thread. `calls` has one entry for each of the process's threads.
std::vector<Wait> find_waits(ProcessImage& image, Libc& libc, const std::vector<std::optional<FutexCall>>& calls);

}  // namespace inquest
