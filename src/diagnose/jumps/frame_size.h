#pragma once

#include <optional>

#include "dump/process_image.h"

namespace inquest {

/// The distance from the stack pointer at a call up to the frame's canonical address, if that is fixed.
std::optional<std::uint64_t> frame_size_at(ProcessImage& image, const Instruction& call);

/// How far under the stack pointer at a call its return address is put: by the call itself, or else by the callee.
std::optional<std::uint64_t> saved_return_depth(ProcessImage& image, const Instruction& call);

}  // namespace inquest
