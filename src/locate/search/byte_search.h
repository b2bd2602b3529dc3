#pragma once

#include <optional>

#include "locate/search/hits.h"

namespace inquest {

/// Adds the places where the snippet's bytes match in one of the three tiers for bytes.
void find_bytes(const Snippet& snippet, MatchTier tier, CodeImage& image, Hits& hits);

/// The place where the most bytes agree, if at least half of those that are not addresses do.
std::optional<Hit> find_nearest_miss(const Snippet& snippet, const std::vector<CodeImage*>& images);

}  // namespace inquest
