#pragma once

#include <algorithm>
#include <vector>

#include "locate/search/hits.h"

namespace inquest {

/// Finds the places where `patterns` match consecutive instructions. `sweep(image, visit)` calls `visit` with each
/// address at which the first pattern may match. `Pattern::match` returns the instruction's length, or 0 for no match.
template <typename Pattern, typename Sweep>
void match_patterns(const std::vector<Pattern>& patterns, const std::vector<CodeImage*>& images, const Sweep& sweep,
                    DisassemblySearch& search) {
  std::size_t max_matched = std::max<std::size_t>(1, (patterns.size() - 1) / 2);
  for (CodeImage* image : images) {
    sweep(*image, [&](Address start) {
      Hit hit{image, start, {start, start}};
      std::size_t matched = 0;
      for (; matched < patterns.size(); ++matched) {
        const std::size_t length = patterns[matched].match(*image, hit.compared.end);
        if (length == 0) break;
        hit.compared.end += length;
        ++search.narrowing[matched].candidates;
      }
      if (matched == patterns.size()) {
        search.hits.add(hit);
      } else if (matched > max_matched) {
        max_matched = matched;
        search.nearest_miss = hit;
      }
    });
  }
}

}  // namespace inquest
