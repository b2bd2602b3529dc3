#pragma once

#include <vector>

#include "dump/process_image.h"

namespace inquest {

/// Undoes safe-linking (PROTECT_PTR, since glibc 2.32), which XORs each tcache or fastbin link with the page number of
/// the link's own address.
constexpr Address reveal_link(Address location, std::uint64_t link) {
  return link ^ (location >> 12);
}

/// The blocks in a thread's tcache.
std::vector<Address> blocks_in_tcache(ProcessImage& image, const Registers& registers, bool has_safe_linking);

/// The blocks in every arena's fastbins, for a version without safe-linking. With it, a block's own link proves as
/// much.
std::vector<Address> blocks_in_fastbins(ProcessImage& image);

}  // namespace inquest
