#pragma once

#include <optional>
#include <string>

#include "base/text_decoder.h"
#include "input/stream.h"

namespace inquest {

/// Reads a stream's text without its byte-order mark, and converts UTF-16 to UTF-8. Other text is not converted,
/// because a log can mix UTF-8 with raw bytes from the program's strings.
class TextReader {
 public:
  explicit TextReader(PeekableStream& stream);

  /// Appends the text of the next `size` bytes. Returns false at the end of the stream.
  bool append_to(std::string& text, std::size_t size);

 private:
  Stream& stream_;
  std::optional<TextDecoder> utf16_;
  bool at_start_ = true;
};

}  // namespace inquest
