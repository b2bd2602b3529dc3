#include "base/unicode.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>

namespace inquest {
namespace {

struct Charset {
  const char* name;
  Encoding encoding;
  /// On ICU's scale of 0 to 100. Plain ASCII scores 15 as UTF-8, and a stray NUL scores 20 as UTF-16.
  int min_confidence;
};

constexpr Charset utf8{"UTF-8", Encoding::bytes, 15};
constexpr Charset utf16_little{"UTF-16LE", Encoding::utf16_little, 50};
constexpr Charset utf16_big{"UTF-16BE", Encoding::utf16_big, 50};
/// The only code page that is supported: a few accented names are too little for ICU to tell code pages apart.
constexpr Charset windows_1252{"windows-1252", Encoding::bytes, 0};

struct DetectedCharset {
  Charset charset;
  std::size_t mark_size = 0;
};

void check(UErrorCode status) {
  if (status > U_ZERO_ERROR) fail("cannot convert text to UTF-8: {}", u_errorName(status));
}

std::size_t ascii_prefix_size(std::string_view text) {
  std::size_t size = 0;
  for (std::uint64_t word = 0; size + sizeof word <= text.size(); size += sizeof word) {
    std::memcpy(&word, &text[size], sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (size < text.size() && (text[size] & 0x80) == 0) ++size;
  return size;
}

/// ICU's detector is slow, so it gets only the first bytes and the bytes from the first non-ASCII one on.
std::string sample_of(std::string_view content) {
  constexpr std::size_t head_size = 32;
  constexpr std::size_t non_ascii_size = 1024;
  const std::size_t ascii = ascii_prefix_size(content);
  return std::string(content.substr(0, std::min(ascii, head_size))).append(content.substr(ascii, non_ascii_size));
}

DetectedCharset detect_charset(std::string_view content) {
  const std::string sample = sample_of(content);
  const auto size = static_cast<std::int32_t>(sample.size());
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark_size = 0;
  const char* const marked = ucnv_detectUnicodeSignature(sample.data(), size, &mark_size, &status);
  for (const Charset& charset : {utf8, utf16_little, utf16_big}) {
    if (marked != nullptr && std::string_view(marked) == charset.name)
      return {charset, static_cast<std::size_t>(mark_size)};
  }
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), sample.data(), size, &status);
  std::int32_t count = 0;
  const UCharsetMatch** const best_first = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (const UCharsetMatch* match : std::span(best_first, static_cast<std::size_t>(count))) {
    for (const Charset& charset : {utf8, utf16_little, utf16_big}) {
      if (std::string_view(ucsdet_getName(match, &status)) == charset.name &&
          ucsdet_getConfidence(match, &status) >= charset.min_confidence)
        return {charset};
    }
  }
  return {windows_1252};
}

/// ICU replaces an invalid sequence with U+FFFD.
void append_as_utf8(std::string_view text, const Charset& charset, std::string& out) {
  if (text.empty()) return;
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer from(ucnv_open(charset.name, &status));
  const icu::LocalUConverterPointer to(ucnv_open(utf8.name, &status));
  check(status);
  std::array<UChar, 1024> pivot;
  std::array<char, 8192> block;
  UChar* pivot_source = pivot.data();
  UChar* pivot_target = pivot.data();
  const char* source = text.data();
  do {
    status = U_ZERO_ERROR;
    char* target = block.data();
    ucnv_convertEx(to.getAlias(), from.getAlias(), &target, block.data() + block.size(), &source,
                   text.data() + text.size(), pivot.data(), &pivot_source, &pivot_target, pivot.data() + pivot.size(),
                   /*reset=*/0, /*flush=*/1, &status);
    out.append(block.data(), target);
  } while (status == U_BUFFER_OVERFLOW_ERROR);
  check(status);
}

/// The UTF-8 for one Windows-1252 byte.
const std::string& from_windows_1252(std::uint8_t byte) {
  static const auto table = [] {
    std::array<std::string, 256> characters;
    for (std::size_t i = 0; i < characters.size(); ++i)
      append_as_utf8(std::string(1, static_cast<char>(i)), windows_1252, characters[i]);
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

DetectedEncoding detect_encoding(std::string_view start) {
  const auto [charset, mark_size] = detect_charset(start);
  return {charset.encoding, mark_size};
}

std::size_t append_from_utf16(std::string_view text, Encoding encoding, std::string& out) {
  const bool little = encoding == Encoding::utf16_little;
  text.remove_suffix(text.size() % 2);
  const bool ends_in_lead_surrogate = !text.empty() && (text[text.size() - (little ? 1 : 2)] & 0xfc) == 0xd8;
  if (ends_in_lead_surrogate) text.remove_suffix(2);
  append_as_utf8(text, little ? utf16_little : utf16_big, out);
  return text.size();
}

std::string decode_text(std::string_view content) {
  const auto [charset, mark_size] = detect_charset(content);
  std::string text;
  text.reserve(content.size());
  append_as_utf8(content.substr(mark_size), charset, text);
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
