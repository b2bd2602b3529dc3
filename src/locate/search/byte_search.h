#pragma once

#include <optional>

#include "locate/search/hits.h"

namespace inquest {

/// Adds the places where the snippet's bytes match in the exact, masked or clipped tier.
void find_bytes(const Snippet& snippet, MatchTier tier, CodeImage& image, Hits& hits);

/// The place with the most equal bytes, if at least half of the bytes that are not addresses are equal.
std::optional<Hit> find_nearest_miss(const Snippet& snippet, const std::vector<CodeImage*>& images);

}  // namespace inquest
