#pragma once

// ICU detects and converts the encodings that the docs promise: UTF-8, UTF-16 and Windows-1252.

#include <memory>
#include <string>
#include <string_view>

namespace inquest {

/// ICU's name for the encoding of `text`, which may be just the start of a file.
std::string detect_encoding(std::string_view text);

inline bool is_utf16(std::string_view encoding) {
  return encoding.starts_with("UTF-16");
}

/// Converts text to UTF-8 piece by piece. A character may be split between pieces. An invalid one becomes U+FFFD.
class TextDecoder {
 public:
  explicit TextDecoder(const std::string& encoding);
  ~TextDecoder();

  void append(std::string_view piece, std::string& out);

 private:
  struct Converters;
  std::unique_ptr<Converters> converters_;
};

}  // namespace inquest
