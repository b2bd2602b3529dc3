#pragma once

#include <optional>
#include <vector>

#include "dump/process_image.h"

namespace inquest {

/// Returns nothing unless the memory at `address` passes the checks for a signal frame.
std::optional<SignalFrame> read_signal_frame(ProcessImage& image, Address address);

/// The frame that a handler returns through, given the registers with which it reaches the sigreturn trampoline.
std::optional<SignalFrame> signal_frame_at_trampoline(ProcessImage& image, const Registers& registers);

/// The signal frames that start in the top 64 KiB of `range`, highest first.
std::vector<SignalFrame> find_signal_frames(ProcessImage& image, Range range);

}  // namespace inquest
