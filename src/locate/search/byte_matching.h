#pragma once

#include <vector>

#include "base/byte_finder.h"
#include "locate/images/code_image.h"

namespace inquest {

/// The byte that decides which routine a snippet is in: the marked one, else the first.
inline std::size_t focus_of(const Snippet& snippet) {
  return snippet.marked.value_or(0);
}

inline ByteView slice(const Snippet& snippet, Range part) {
  return ByteView(snippet.bytes).subspan(part.start, part.size());
}

/// Whether the block holds the `wanted` bytes in `part` of the snippet, when the snippet is placed at `start`.
inline bool agrees(const Snippet& snippet, const std::vector<bool>& wanted, Range part, const CodeBlock& block,
                   Address start) {
  if (!block.contains(start + part.start) || !block.contains(start + part.end - 1)) return false;
  for (std::size_t i = part.start; i < part.end; ++i) {
    if (block.bytes[start + i - block.start] != snippet.bytes[i] && wanted[i]) return false;
  }
  return true;
}

/// The longest run of true within `part`.
Range longest_run(const std::vector<bool>& flags, Range part);

/// Calls `visit` with the address of each occurrence of `needle`, for as long as it returns true.
template <typename Visit>
void for_each_occurrence(const CodeImage& image, ByteView needle, const Visit& visit) {
  for (const CodeBlock& block : image.blocks) {
    const ByteFinder finder(needle, block.bytes);
    for (auto found = finder.find(0); found; found = finder.find(*found + 1)) {
      if (!visit(block, block.start + *found)) return;
    }
  }
}

}  // namespace inquest
