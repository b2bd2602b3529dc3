#pragma once

#include <vector>

#include "base/byte_finder.h"
#include "locate/search/decoding.h"

namespace inquest {

/// One way of dividing a snippet's bytes into instructions.
struct Reading {
  std::vector<std::size_t> starts;
  /// For each byte: it is known, and no linker would change it.
  std::vector<bool> stable;
  /// The part round the focus that surely lies within one routine.
  Range core;
};

/// The byte that decides which routine a snippet is in: the marked one, else the first.
inline std::size_t focus_of(const Snippet& snippet) {
  return snippet.marked.value_or(0);
}

/// One reading for pasted instructions. A hex dump may start inside an instruction, so it has several, likeliest first.
/// `in_object` also allows for the opcodes that a linker rewrites.
std::vector<Reading> readings_of(const Snippet& snippet, unsigned pointer_size, bool in_object);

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
