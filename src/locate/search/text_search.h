#pragma once

#include <optional>

#include "locate/search/hits.h"

namespace inquest {

struct TextSearch {
  Hits hits;
  std::vector<std::string> unknown_mnemonics;
  std::vector<NarrowingStep> narrowing;
  /// The first place that matches the most leading instructions, if that is at least half of them.
  std::optional<Hit> nearest_miss;
};

/// Searches for disassembly that has no bytes, by decoding all the code from end to end.
TextSearch find_instructions(const Snippet& snippet, const std::vector<CodeImage*>& images);

}  // namespace inquest
