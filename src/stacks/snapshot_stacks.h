#pragma once

#include "dump/live/kernel_waits.h"
#include "dump/process_image.h"
#include "model/results.h"
#include "signature/runtime_frames.h"
#include "stacks/thread_table.h"

namespace inquest {

/// Unwinds and names every thread of a core or a live process, and finds its waits. `kernel` is null for a core.
ProcessRow read_snapshot(ProcessImage& image, const RuntimeFrames& runtime, KernelWaits* kernel, ThreadTable& table,
                         Warnings& warnings);

}  // namespace inquest
