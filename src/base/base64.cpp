#include "base/base64.h"

namespace inquest {

std::string to_base64(ByteView bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '=');
  std::size_t at = 0;
  unsigned pending = 0;
  unsigned bits = 0;
  for (const std::uint8_t byte : bytes) {
    pending = pending << 8 | byte;
    for (bits += 8; bits >= 6; bits -= 6) text[at++] = base64_alphabet[pending >> (bits - 6) & 63];
  }
  if (bits > 0) text[at] = base64_alphabet[pending << (6 - bits) & 63];
  return text;
}

Bytes from_base64(std::string_view text) {
  while (text.ends_with('=')) text.remove_suffix(1);
  Bytes bytes(text.size() * 3 / 4);
  std::size_t at = 0;
  unsigned pending = 0;
  unsigned bits = 0;
  for (const std::uint8_t digit : as_bytes(text)) {
    if (base64_values[digit] == not_base64) fail("it is not base64");
    pending = pending << 6 | base64_values[digit];
    bits += 6;
    if (bits < 8) continue;
    bits -= 8;
    bytes[at++] = static_cast<std::uint8_t>(pending >> bits);
  }
  return bytes;
}

}  // namespace inquest
