#include "base/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "base/text_decoder.h"

namespace inquest {
namespace {

std::size_t ascii_prefix_size(std::string_view text) {
  std::size_t size = 0;
  for (std::uint64_t word = 0; size + sizeof word <= text.size(); size += sizeof word) {
    std::memcpy(&word, &text[size], sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (size < text.size() && (text[size] & 0x80) == 0) ++size;
  return size;
}

/// The UTF-8 for one Windows-1252 byte.
const std::string& from_windows_1252(std::uint8_t byte) {
  static const auto table = [] {
    TextDecoder decoder("windows-1252");
    std::array<std::string, 256> characters;
    for (std::size_t i = 0; i < characters.size(); ++i)
      decoder.append(std::string(1, static_cast<char>(i)), characters[i]);
    return characters;
  }();
  return table[byte];
}

/// Decodes the first character, and returns its size. The size is negative if the character is not valid UTF-8.
utf8proc_ssize_t decode_first(std::string_view text, utf8proc_int32_t& point) {
  return utf8proc_iterate(as_bytes(text).data(), std::ssize(text), &point);
}

void normalize_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t i = kept; i < text.size(); ++i) {
    if (text[i] == '\r' && i + 1 < text.size() && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

}  // namespace

void remove_byte_order_mark(std::string& text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  if (text.starts_with(mark)) text.erase(0, mark.size());
}

std::string decode_text(std::string_view content) {
  std::string text;
  text.reserve(content.size());
  TextDecoder(detect_encoding(content)).append(content, text);
  remove_byte_order_mark(text);
  normalize_line_ends(text);
  replace_no_break_spaces(text);
  return text;
}

std::string to_valid_utf8(std::string_view text) {
  std::string valid;
  for (;;) {
    const std::size_t ascii = ascii_prefix_size(text);
    valid.append(text.substr(0, ascii));
    text.remove_prefix(ascii);
    if (text.empty()) return valid;
    utf8proc_int32_t point = 0;
    const utf8proc_ssize_t size = decode_first(text, point);
    const std::string_view character = text.substr(0, size > 0 ? static_cast<std::size_t>(size) : 1);
    valid.append(size > 0 ? character : from_windows_1252(as_bytes(text).front()));
    text.remove_prefix(character.size());
  }
}

std::string to_nfc(std::string_view text) {
  utf8proc_uint8_t* composed = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(as_bytes(text).data(), std::ssize(text), &composed,
                                             static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, void (*)(void*)> owner(composed, std::free);
  return std::string(size < 0 ? text : as_text({composed, static_cast<std::size_t>(size)}));
}

std::string to_lower_unicode(std::string_view text) {
  const std::string valid = to_valid_utf8(text);
  std::string lower;
  for (std::string_view rest = valid; !rest.empty();) {
    utf8proc_int32_t point = 0;
    rest.remove_prefix(static_cast<std::size_t>(decode_first(rest, point)));
    std::array<utf8proc_uint8_t, 4> encoded{};
    const auto size = static_cast<std::size_t>(utf8proc_encode_char(utf8proc_tolower(point), encoded.data()));
    lower += as_text({encoded.data(), size});
  }
  return lower;
}

bool contains_in_any_case(std::string_view text, std::string_view lower_part) {
  // A search tries millions of texts, so ASCII is not copied, and most is ruled out without a branch.
  const auto lower = [](char c) { return static_cast<char>(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c); };
  const char first = lower_part.empty() ? '\0' : lower_part.front();
  std::uint8_t all_bits = 0, has_first = lower_part.empty() ? 1 : 0;
  for (const char c : text) {
    all_bits |= static_cast<std::uint8_t>(c);
    has_first |= (c | 0x20) == (first | 0x20) ? 1 : 0;
  }
  if (all_bits >= 0x80) return to_lower_unicode(text).find(lower_part) != std::string::npos;
  return has_first != 0 && (lower_part.empty() || !std::ranges::search(text, lower_part, {}, lower).empty());
}

void replace_no_break_spaces(std::string& text) {
  std::size_t kept = text.find("\xc2\xa0");
  if (kept == std::string::npos) return;
  for (std::size_t i = kept; i < text.size(); ++i) {
    const bool no_break = text.compare(i, 2, "\xc2\xa0") == 0;
    text[kept++] = no_break ? ' ' : text[i];
    if (no_break) ++i;
  }
  text.resize(kept);
}

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return std::string(text);
  const std::string valid = to_valid_utf8(text);
  std::string safe;
  for (std::string_view rest = valid; !rest.empty();) {
    utf8proc_int32_t point = 0;
    const auto size = static_cast<std::size_t>(decode_first(rest, point));
    const bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    const bool direction = (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    if (point == '\n') {
      safe += "\\n";
    } else if (control) {
      safe += fmt::format("\\x{:02x}", point);
    } else if (direction) {
      safe += fmt::format("\\u{:04x}", point);
    } else {
      safe += rest.substr(0, size);
    }
    rest.remove_prefix(size);
  }
  return safe;
}

}  // namespace inquest
