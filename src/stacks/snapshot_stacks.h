#pragma once

#include "dump/process_image.h"
#include "model/results.h"
#include "signature/runtime_frames.h"
#include "stacks/thread_table.h"

namespace inquest {

/// Unwinds and names every thread of a core or a live process, and finds its waits.
ProcessRow read_snapshot(ProcessImage& image, const RuntimeFrames& runtime, ThreadTable& table, Warnings& warnings);

}  // namespace inquest
