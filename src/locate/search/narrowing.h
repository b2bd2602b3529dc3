#pragma once

#include <optional>

#include "locate/search/hits.h"
#include "locate/searched_files.h"

namespace inquest {

/// How many places match the first instruction of the part that `hit` matched, the first two, and so on.
std::vector<NarrowingStep> narrowing_of(const Snippet& snippet, MatchTier tier, const Hit& hit, SearchedFiles& files);

/// How many more bytes a paste needs to rule out one of the hits. Nothing if they are equal to their routines' ends.
std::optional<std::size_t> bytes_to_narrow(const std::vector<Hit>& hits, MatchTier tier);

}  // namespace inquest
