#pragma once

#include <optional>

#include "base/bytes.h"

namespace inquest {

/// Finds bytes in a large block several times as fast as memmem, by looking first for the two bytes of the needle
/// that are rarest in the block. Both spans must outlive the finder.
class ByteFinder {
 public:
  ByteFinder(ByteView needle, ByteView haystack);

  /// The offset of the first occurrence at or after `from`.
  std::optional<std::size_t> find(std::size_t from) const;

 private:
  std::size_t next_likely_stride(std::size_t from, std::size_t end) const;
  std::optional<std::size_t> find_starting_in(Range starts) const;

  ByteView needle_;
  ByteView haystack_;
  /// Offsets in the needle.
  std::size_t rarest_ = 0;
  std::size_t next_rarest_ = 0;
};

}  // namespace inquest
