#pragma once

#include <memory>
#include <vector>

#include "dump/snapshot.h"
#include "input/byte_source.h"

namespace inquest {

/// A mapping, of which the first `dumped` bytes are in the file at `offset`.
struct CoreSegment : Range {
  std::uint64_t offset = 0;
  std::uint64_t dumped = 0;
  unsigned permissions = 0;
};

/// Reads pages on demand through a small cache, so that cost does not depend on the dump's size. It also sets
/// the process's `truncated_at`.
std::unique_ptr<Memory> core_memory(std::unique_ptr<ByteSource> source, std::vector<CoreSegment> sorted_segments,
                                    Process& process);

}  // namespace inquest
