#pragma once

#include <optional>

#include "locate/search/hits.h"

namespace inquest {

/// The routine that holds a hit's marked instruction, else its first byte that is not padding.
std::optional<Routine> routine_of(const Snippet& snippet, const Hit& hit);

/// Everything that is reported about a hit, except its callers.
Match describe_hit(const Snippet& snippet, const Hit& hit, bool with_listing);
/// The same without the notes, which would be claims about the pasted code.
Match describe_miss(const Snippet& snippet, const Hit& hit);

}  // namespace inquest
