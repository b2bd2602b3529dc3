#pragma once

#include "locate/search/hits.h"

namespace inquest {

/// Adds the places where the snippet's bytes match in the exact, masked or clipped tier.
void find_bytes(const Snippet& snippet, MatchTier tier, CodeImage& image, Hits& hits);

}  // namespace inquest
