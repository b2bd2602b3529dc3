#pragma once

#include <span>
#include <vector>

#include "model/wait.h"
#include "runtime/language/thread_frames.h"
#include "runtime/waiting/parked_thread.h"

namespace inquest {

/// What each thread waits for within its process, in the order of `threads`. The caller fills in the sites.
std::vector<std::optional<Wait>> waits_in_process(ProcessImage& image, ThreadFrames& languages,
                                                  std::span<const ParkedThread> threads);

}  // namespace inquest
