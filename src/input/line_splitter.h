#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "input/text_reader.h"

namespace inquest {

/// Reads a stream line by line in bounded memory, with any line ends, from UTF-8 or UTF-16.
class LineSplitter {
 public:
  LineSplitter(PeekableStream& stream, std::size_t max_size);

  /// Valid until the next call. An overlong line is truncated, but is still longer than the limit.
  std::optional<std::string_view> next();
  /// The number of the line that `next` last returned, counting from 1.
  std::size_t number() const { return number_; }

 private:
  TextReader reader_;
  std::size_t max_size_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t number_ = 0;
  bool after_return_ = false;
  bool skipping_ = false;
};

}  // namespace inquest
