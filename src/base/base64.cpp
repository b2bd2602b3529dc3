#include "base/base64.h"

#include <array>

namespace inquest {
namespace {

constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::uint8_t not_a_digit = 0xff;

constexpr auto digit_values = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(not_a_digit);
  for (std::size_t i = 0; i < alphabet.size(); ++i) values[alphabet[i]] = static_cast<std::uint8_t>(i);
  return values;
}();

}  // namespace

std::string to_base64(ByteView bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  std::size_t at = 0;
  unsigned pending = 0;
  unsigned bits = 0;
  for (const std::uint8_t byte : bytes) {
    pending = pending << 8 | byte;
    for (bits += 8; bits >= 6; bits -= 6) text[at++] = alphabet[pending >> (bits - 6) & 63];
  }
  if (bits > 0) text[at] = alphabet[pending << (6 - bits) & 63];
  return text;
}

Bytes from_base64(std::string_view text) {
  while (text.ends_with('=')) text.remove_suffix(1);
  Bytes bytes(text.size() * 3 / 4);
  std::size_t at = 0;
  unsigned pending = 0;
  unsigned bits = 0;
  for (const std::uint8_t digit : as_bytes(text)) {
    if (digit_values[digit] == not_a_digit) fail("it is not base64");
    pending = pending << 6 | digit_values[digit];
    bits += 6;
    if (bits < 8) continue;
    bits -= 8;
    bytes[at++] = static_cast<std::uint8_t>(pending >> bits);
  }
  return bytes;
}

}  // namespace inquest
