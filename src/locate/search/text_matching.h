#pragma once

#include <algorithm>
#include <vector>

#include "locate/search/hits.h"

namespace inquest {

/// How many of the `patterns` match consecutive instructions from `hit.start`; `hit.compared` grows to cover them.
/// `Pattern::match` returns the instruction's length, or 0 for no match, and `Pattern::padding_at` likewise.
template <typename Pattern>
std::size_t count_matching(const Snippet& snippet, const std::vector<Pattern>& patterns, Hit& hit) {
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    Address at = hit.compared.end;
    std::size_t length = patterns[i].match(*hit.image, at);
    // A compiler's listing has no addresses, and does not show the padding that the assembler adds.
    while (length == 0 && i > 0 && !snippet.address) {
      const std::size_t padding = Pattern::padding_at(*hit.image, at);
      if (padding == 0) break;
      length = patterns[i].match(*hit.image, at += padding);
    }
    if (length == 0) return i;
    if (i == snippet.marked_instruction) hit.marked = at;
    const PastedInstruction& pasted = snippet.instructions[i];
    hit.compared.end = at + (pasted.may_hide_code ? std::max(length, pasted.length) : length);
  }
  return patterns.size();
}

/// Records how far the patterns match at the start of an instruction.
template <typename Pattern>
void match_patterns(const Snippet& snippet, const std::vector<Pattern>& patterns, CodeImage& image, Address start,
                    DisassemblySearch& search) {
  Hit hit{&image, start, {start, start}};
  const std::size_t matched = count_matching(snippet, patterns, hit);
  for (std::size_t i = 0; i < matched; ++i) ++search.narrowing[i].candidates;
  if (matched == patterns.size()) {
    search.hits.add(hit);
  } else if (matched > std::max({std::size_t{1}, (patterns.size() - 1) / 2, search.nearest_miss_length})) {
    search.nearest_miss_length = matched;
    search.nearest_miss = hit;
  }
}

}  // namespace inquest
