#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/case.h"
#include "model/population.h"

namespace inquest {

/// The trait whose values are the functions near the top of the stack.
constexpr std::string_view frame_trait = "frame";

/// What a crash looked like, as one text that many cases share: its signal, its own innermost functions, and the
/// measurements that have few values. Nothing in it comes from a rule's conclusion or describes the host.
std::string encoded_traits(const Derived& derived);
std::vector<Feature> decode_traits(std::string_view encoded);

}  // namespace inquest
