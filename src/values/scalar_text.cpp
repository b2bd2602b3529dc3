#include "values/scalar_text.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/bits.h"
#include "base/text.h"
#include "base/unicode.h"

namespace inquest {
namespace {

using Kind = DebugType::Kind;

std::string escaped(char c, char quote) {
  constexpr std::string_view controls = "\a\b\t\n\v\f\r", letters = "abtnvfr";
  if (c == quote || c == '\\') return {'\\', c};
  if (const std::size_t at = controls.find(c); at != std::string_view::npos) return {'\\', letters[at]};
  return c >= ' ' && c <= '~' ? std::string{c} : fmt::format("\\{:03o}", static_cast<std::uint8_t>(c));
}

/// The length of the printable UTF-8 character of several bytes that `text` starts with; else 0.
std::size_t wide_character_size(std::string_view text) {
  const std::size_t size = std::countl_one(static_cast<std::uint8_t>(text.front()));
  const std::string_view character = text.substr(0, size);
  return size > 1 && to_valid_utf8(character) == character && printable(character) == character ? size : 0;
}

/// Whether `text` is the start of a UTF-8 character, without its end.
bool is_cut_character(std::string_view text) {
  const auto leading_ones = [](char c) -> std::size_t { return std::countl_one(static_cast<std::uint8_t>(c)); };
  return leading_ones(text.front()) > text.size() && leading_ones(text.front()) < 7 &&
         std::ranges::all_of(text.substr(1), [&](char c) { return leading_ones(c) == 1; });
}

/// An enum whose values are single bits is a set of flags.
std::string enum_text(const DebugType& type, std::uint64_t value) {
  const std::uint64_t bits = 8 * type.size();
  const std::vector<DebugType::Enumerator> all = type.enumerators();
  for (const auto& one : all) {
    if (sign_extended(one.value, bits) == sign_extended(value, bits)) return one.name;
  }
  const bool is_flags = std::ranges::all_of(all, [](const auto& one) { return std::popcount(one.value) <= 1; });
  if (!is_flags || value == 0)
    return type.is_signed() ? std::to_string(sign_extended(value, bits)) : std::to_string(value);
  std::vector<std::string> names;
  for (const auto& one : all) {
    if ((value & one.value) != 0) names.push_back(one.name);
    value &= ~one.value;
  }
  if (value != 0) names.push_back("unknown: " + hex(value));
  return "(" + join(names, " | ") + ")";
}

template <typename Real>
std::string real_text(ByteView bytes) {
  constexpr int mantissa_bits = std::numeric_limits<Real>::digits - 1;
  ByteReader reader(bytes, "a number");
  const auto value = reader.read<Real>();
  if (!std::isnan(value)) return fmt::format("{:.{}g}", value, std::numeric_limits<Real>::max_digits10);
  return fmt::format("{}nan({:#x})", std::signbit(value) ? "-" : "",
                     reader.seek(0).read_word(sizeof value) & ((std::uint64_t{1} << mantissa_bits) - 1));
}

/// The x87's format: a 64-bit mantissa with its leading bit, then a 15-bit exponent and the sign.
std::string extended_text(ByteView bytes) {
  constexpr int bias = 16383 + 63;
  ByteReader reader(bytes, "a number");
  const auto mantissa = static_cast<long double>(reader.read<std::uint64_t>());
  const auto top = reader.read<std::uint16_t>();
  return fmt::format("{:.21g}", std::ldexp(top >> 15 != 0 ? -mantissa : mantissa, (top & 0x7fff) - bias));
}

std::string bytes_text(ByteView bytes) {
  return fmt::format("<bytes {}>", hex_bytes(bytes, " "));
}

std::string floating_text(ByteView bytes, bool is_extended) {
  if (bytes.size() == sizeof(float)) return real_text<float>(bytes);
  if (bytes.size() == sizeof(double)) return real_text<double>(bytes);
  return is_extended && bytes.size() >= 10 ? extended_text(bytes) : bytes_text(bytes);
}

std::string integer_text(ByteView bytes, bool is_signed) {
  ByteReader reader(bytes, "a number");
  if (bytes.size() == sizeof(__int128_t))
    return is_signed ? fmt::format("{}", reader.read<__int128_t>()) : fmt::format("{}", reader.read<__uint128_t>());
  const std::uint64_t value = reader.read_word(bytes.size());
  return is_signed ? std::to_string(sign_extended(value, 8 * bytes.size())) : std::to_string(value);
}

}  // namespace

std::optional<std::string> scalar_text(const Datum& datum, const Architecture& architecture) {
  constexpr std::uint64_t max_size = 32;
  const DebugType& type = datum.type();
  // std::nullptr_t and pointers to members have no size in DWARF.
  const auto read = datum.read(0, type.size() == 0 ? architecture.pointer_size : std::min(type.size(), max_size));
  if (!read) return std::nullopt;
  const ByteView bytes = *read;
  const std::uint64_t number = ByteReader(bytes, "a number").read_word(bytes.size());
  const auto is_extended = [&] { return architecture.has_extended_precision && !contains(type.name(), "128"); };
  switch (type.kind()) {
    case Kind::boolean:
      return number > 1 ? std::to_string(number) : number == 1 ? "true" : "false";
    case Kind::integer:
      return integer_text(bytes, type.is_signed());
    case Kind::character:
      return fmt::format("{} '{}'", integer_text(bytes, type.is_signed()), escaped(static_cast<char>(number), '\''));
    case Kind::enumeration:
      return enum_text(type, number);
    case Kind::floating:
      return floating_text(bytes, is_extended());
    case Kind::complex:
      return fmt::format("{} + {}i", floating_text(bytes.first(bytes.size() / 2), is_extended()),
                         floating_text(bytes.last(bytes.size() / 2), is_extended()));
    default:
      return bytes_text(bytes);
  }
}

std::string quoted_text(std::string_view text) {
  constexpr std::size_t max_run = 10;
  std::vector<std::string> parts;
  std::string plain;
  const auto end_plain = [&] {
    if (!plain.empty()) parts.push_back('"' + std::exchange(plain, "") + '"');
  };
  while (!text.empty()) {
    std::size_t taken = std::min(text.find_first_not_of(text.front()), text.size());
    if (is_cut_character(text)) {
      end_plain();
      for (const char c : text) plain += escaped(c, '"');
      parts.push_back(fmt::format("<incomplete sequence {}>", std::exchange(plain, "")));
      break;
    }
    if (taken > max_run) {
      end_plain();
      parts.push_back(fmt::format("'{}' <repeats {} times>", escaped(text.front(), '\''), taken));
    } else {
      taken = wide_character_size(text);
      plain += taken > 0 ? std::string(text.substr(0, taken)) : escaped(text.front(), '"');
    }
    text.remove_prefix(std::max<std::size_t>(taken, 1));
  }
  end_plain();
  return parts.empty() ? "\"\"" : join(parts, ", ");
}

}  // namespace inquest
