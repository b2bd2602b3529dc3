#pragma once

#include <optional>

#include "dump/process_image.h"

namespace inquest {

/// The distance from the stack pointer at a call up to the canonical frame address, if that distance is fixed.
std::optional<std::uint64_t> frame_size_at(ProcessImage& image, const Instruction& call);

/// How far below the stack pointer a call's return address is saved, by the call itself or by the callee.
std::optional<std::uint64_t> saved_return_depth(ProcessImage& image, const Instruction& call);

}  // namespace inquest
