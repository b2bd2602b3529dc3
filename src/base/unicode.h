#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace inquest {

enum class Encoding : std::uint8_t { bytes, utf16_little, utf16_big };

struct DetectedEncoding {
  Encoding encoding = Encoding::bytes;
  std::size_t mark_size = 0;
};

/// Reads the byte-order mark, or failing that the pattern of NULs, in the start of a text.
DetectedEncoding detect_encoding(std::string_view start);

/// Appends the UTF-8 for whole UTF-16 characters, and returns how many bytes of `text` they took.
std::size_t append_from_utf16(std::string_view text, Encoding encoding, std::string& out);

/// Keeps valid UTF-8 as it is, and reads any other byte as Windows-1252.
std::string to_valid_utf8(std::string_view text);

/// A whole text file as valid UTF-8, with "\n" line ends, plain spaces and no byte-order mark.
std::string decode_text(std::string_view content);

/// Replaces no-break spaces, which web pages and mail put into pasted text.
void replace_no_break_spaces(std::string& text);

/// Spells out control and text-direction characters, so that the text cannot drive a terminal.
std::string printable(std::string_view text);

}  // namespace inquest
