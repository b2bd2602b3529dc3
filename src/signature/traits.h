#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/case.h"
#include "model/population.h"
#include "signature/runtime_frames.h"

namespace inquest {

/// The trait whose values are the functions near the top of the stack.
constexpr std::string_view frame_trait = "frame";

/// What a crash looked like, as one text that many cases share: the signal, the innermost functions that are not
/// runtime frames, and the measurements that have few values. No trait comes from a diagnosis or describes the host.
std::string encoded_traits(const Derived& derived, const RuntimeFrames& runtime = RuntimeFrames::built_in());
std::vector<Feature> decode_traits(std::string_view encoded);

}  // namespace inquest
