#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace inquest {

/// `bytes` is any encoding that extends ASCII.
enum class Encoding : std::uint8_t { bytes, utf16_little, utf16_big };

struct DetectedEncoding {
  Encoding encoding = Encoding::bytes;
  /// The size of the byte-order mark.
  std::size_t mark_size = 0;
};

/// Tells from the start of a file whether the file is UTF-16.
DetectedEncoding detect_encoding(std::string_view start);

/// Appends `text` as UTF-8, except for an incomplete last character. Returns how many bytes of `text` were converted.
std::size_t append_from_utf16(std::string_view text, Encoding encoding, std::string& out);

/// A whole UTF-8, UTF-16 or Windows-1252 file as UTF-8, with "\n" line ends, plain spaces and no byte-order mark.
std::string decode_text(std::string_view content);

/// For names, paths and messages, which have no known encoding. A byte that is not valid UTF-8 becomes the Windows-1252
/// character with that code. Stores and exported lines depend on this mapping, so it must not change.
std::string to_valid_utf8(std::string_view text);

/// Unicode's composed normal form. Text that is not valid UTF-8 is returned unchanged.
std::string to_nfc(std::string_view text);

/// Replaces no-break spaces, which web pages and mail put into pasted text.
void replace_no_break_spaces(std::string& text);

/// Escapes control and text-direction characters, so that the text is safe to print on a terminal.
std::string printable(std::string_view text);

}  // namespace inquest
