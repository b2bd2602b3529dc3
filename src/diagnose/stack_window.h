#pragma once

#include "dump/process_image.h"

namespace inquest {

/// The part of the stack that a case keeps around `sp`. It reaches far enough below `sp` to hold the frame of a signal
/// handler that has returned, and ends before the arguments and the environment.
Range stack_window(const ProcessImage& image, Address sp, std::uint64_t above = 32 << 10);

/// Where the main thread's stack holds the arguments and the environment.
Range arguments_and_environment(const ProcessImage& image);

}  // namespace inquest
