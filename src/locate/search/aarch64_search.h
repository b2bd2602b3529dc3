#pragma once

// The searches of byte_search.h and narrowing.h for AArch64 code, which is compared a word at a time.

#include <optional>
#include <vector>

#include "locate/search/hits.h"

namespace inquest {

void find_masked_words(const Snippet& snippet, bool clipped, CodeImage& image, Hits& hits);

/// A place where at least half the words agree, and what share of them do.
std::optional<std::pair<Hit, double>> find_nearest_words(const Snippet& snippet, CodeImage& image);

std::vector<NarrowingStep> narrowing_of_words(const Snippet& snippet, MatchTier tier, const Hit& hit,
                                              const std::vector<CodeImage*>& images);

}  // namespace inquest
