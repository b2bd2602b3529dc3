#include "base/unicode.h"

#include <algorithm>
#include <array>

namespace inquest {
namespace {

void append_utf8(char32_t point, std::string& out) {
  const int tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  constexpr std::array<unsigned, 4> lead = {0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(lead[tail] | (point >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3f));
}

char32_t from_windows_1252(std::uint8_t byte) {
  constexpr std::u16string_view high = u"€\u0081‚ƒ„…†‡ˆ‰Š‹Œ\u008dŽ\u008f\u0090‘’“”•–—˜™š›œ\u009džŸ";
  return byte >= 0x80 && byte < 0xa0 ? high[byte - 0x80] : byte;
}

/// Takes one character off the front of a text that is not empty.
char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<std::uint8_t>(text.front());
  const std::size_t tail = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : lead >= 0xc0 ? 1 : 0;
  char32_t point = lead & (0x3fU >> tail);
  bool valid = tail > 0 && tail < text.size();
  for (std::size_t i = 1; valid && i <= tail; ++i) {
    const auto byte = static_cast<std::uint8_t>(text[i]);
    valid = (byte & 0xc0) == 0x80;
    point = point << 6 | (byte & 0x3fU);
  }
  constexpr std::array<char32_t, 4> least = {0, 0x80, 0x800, 0x10000};
  valid = valid && point >= least[tail] && point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
  text.remove_prefix(valid ? tail + 1 : 1);
  return valid ? point : from_windows_1252(lead);
}

}  // namespace

DetectedEncoding detect_encoding(std::string_view start) {
  if (start.starts_with("\xef\xbb\xbf")) return {Encoding::bytes, 3};
  if (start.starts_with("\xff\xfe")) return {Encoding::utf16_little, 2};
  if (start.starts_with("\xfe\xff")) return {Encoding::utf16_big, 2};
  const std::size_t pairs = std::min<std::size_t>(start.size() / 2, 128);
  std::size_t little = 0;
  std::size_t big = 0;
  for (std::size_t i = 0; i < pairs; ++i) {
    if (start[2 * i] != 0 && start[2 * i + 1] == 0) ++little;
    if (start[2 * i] == 0 && start[2 * i + 1] != 0) ++big;
  }
  if (little * 4 > pairs * 3) return {Encoding::utf16_little, 0};
  if (big * 4 > pairs * 3) return {Encoding::utf16_big, 0};
  return {};
}

std::size_t append_from_utf16(std::string_view text, Encoding encoding, std::string& out) {
  const ByteView bytes = as_bytes(text);
  const std::size_t high = encoding == Encoding::utf16_little ? 1 : 0;
  const auto unit = [&](std::size_t at) { return static_cast<char32_t>(bytes[at + high] << 8 | bytes[at + 1 - high]); };
  std::size_t at = 0;
  for (; at + 2 <= bytes.size(); at += 2) {
    char32_t point = unit(at);
    if ((point & 0xfc00) == 0xd800) {
      if (at + 4 > bytes.size()) break;
      if ((unit(at + 2) & 0xfc00) == 0xdc00) {
        point = 0x10000 + ((point & 0x3ff) << 10) + (unit(at + 2) & 0x3ff);
        at += 2;
      }
    }
    append_utf8((point & 0xfffff800) == 0xd800 ? U'\ufffd' : point, out);
  }
  return at;
}

std::string to_valid_utf8(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; })) return std::string(text);
  std::string valid;
  while (!text.empty()) append_utf8(take_character(text), valid);
  return valid;
}

std::string decode_text(std::string_view content) {
  const DetectedEncoding detected = detect_encoding(content);
  content.remove_prefix(detected.mark_size);
  std::string text;
  if (detected.encoding == Encoding::bytes) {
    text = to_valid_utf8(content);
  } else {
    append_from_utf16(content, detected.encoding, text);
  }
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && i + 1 < text.size() && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
  replace_no_break_spaces(text);
  return text;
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
  std::string safe;
  while (!text.empty()) {
    const char32_t point = take_character(text);
    const bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
    const bool direction = (point >= 0x202a && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    if (point == '\n') {
      safe += "\\n";
    } else if (control) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned>(point));
    } else if (direction) {
      safe += fmt::format("\\u{:04x}", static_cast<unsigned>(point));
    } else {
      append_utf8(point, safe);
    }
  }
  return safe;
}

}  // namespace inquest
