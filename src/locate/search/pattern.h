#pragma once

#include <string.h>  // NOLINT(modernize-deprecated-headers): memmem is not in <cstring>.

#include <vector>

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
    for (std::size_t from = 0; from < block.bytes.size();) {
      const void* found = memmem(block.bytes.data() + from, block.bytes.size() - from, needle.data(), needle.size());
      if (found == nullptr) break;
      from = static_cast<std::size_t>(static_cast<const std::uint8_t*>(found) - block.bytes.data());
      if (!visit(block, block.start + from++)) return;
    }
  }
}

}  // namespace inquest
