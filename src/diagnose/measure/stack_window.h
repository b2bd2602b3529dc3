#pragma once

#include "dump/process_image.h"

namespace inquest {

/// The stack that a case keeps round a stack pointer: enough below it to hold a dead signal frame, and stopping
/// short of the arguments and the environment.
Range stack_window(const ProcessImage& image, Address sp, std::uint64_t above = 32 << 10);

/// Where the main thread's stack holds the arguments and the environment.
Range arguments_and_environment(const ProcessImage& image);

}  // namespace inquest
