#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/stream.h"
#include "base/unicode.h"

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
  bool read_more();

  Stream& stream_;
  std::size_t longest_;
  DetectedEncoding encoding_;
  std::string undecoded_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t number_ = 0;
  bool after_return_ = false;
  bool skipping_ = false;
};

}  // namespace inquest
