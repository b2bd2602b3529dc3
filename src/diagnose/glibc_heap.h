#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dump/process_image.h"

namespace inquest {

// Addresses here are those that malloc returns, two words into a chunk.

/// The size of the block at `object`, if its header and its neighbour's are those of a block in use.
/// A block in a per-thread cache still counts as in use.
std::optional<std::uint64_t> allocated_size(ProcessImage& image, Address object);

struct FreedBlock {
  Address object = 0;
  /// What free() left in its first two words.
  std::uint64_t first_word = 0;
  std::uint64_t second_word = 0;
  /// The marks that show it to be free.
  std::string marks;
};

/// Nothing unless the block at `object` bears the marks that free() leaves.
std::optional<FreedBlock> as_freed_block(ProcessImage& image, Address object);

/// The blocks in a thread's cache of freed memory.
std::vector<Address> thread_cache_blocks(ProcessImage& image, const Registers& registers);

}  // namespace inquest
