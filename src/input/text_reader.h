#pragma once

#include <string>

#include "base/unicode.h"
#include "input/stream.h"

namespace inquest {

/// Reads a stream's text without its byte-order mark, and turns UTF-16 into UTF-8.
class TextReader {
 public:
  explicit TextReader(PeekableStream& stream);

  /// Adds what the next `size` bytes of the stream hold. False at its end.
  bool append_to(std::string& text, std::size_t size);

 private:
  Stream& stream_;
  DetectedEncoding encoding_;
  std::string undecoded_;
};

}  // namespace inquest
