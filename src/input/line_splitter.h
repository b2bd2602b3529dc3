#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "input/text_reader.h"

namespace inquest {

/// Reads a stream line by line in bounded memory, with any line ends, from UTF-8 or UTF-16. Nothing else is changed.
class LineSplitter {
 public:
  LineSplitter(PeekableStream& stream, std::size_t longest);

  /// Valid until the next call. A line past the limit comes cut short, but still longer than the limit.
  std::optional<std::string_view> next();
  /// Of the line that `next` last gave, from 1.
  std::size_t number() const { return number_; }

 private:
  TextReader reader_;
  std::size_t longest_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t number_ = 0;
  bool after_return_ = false;
  bool skipping_ = false;
};

}  // namespace inquest
