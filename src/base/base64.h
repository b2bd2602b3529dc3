#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace inquest {

constexpr std::string_view base64_alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::uint8_t not_base64 = 0xff;
/// The six bits that each character stands for, or `not_base64`.
inline constexpr auto base64_values = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(not_base64);
  for (std::size_t i = 0; i < base64_alphabet.size(); ++i) values[base64_alphabet[i]] = static_cast<std::uint8_t>(i);
  return values;
}();

std::string to_base64(ByteView bytes);
/// Padding is optional. Any other character outside the alphabet is an Error.
Bytes from_base64(std::string_view text);

}  // namespace inquest
