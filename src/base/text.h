#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace inquest {

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool is_hex_digit(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F');
}
constexpr bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}
constexpr bool is_word_char(char c) {
  return is_letter(c) || is_digit(c) || c == '_';
}
constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string to_lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::vector<std::string_view> split_words(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// "a, b and c", truncated to `max_listed` items with a count of the rest.
std::string list_in_words(const std::vector<std::string>& items, std::size_t max_listed = 6);
/// "1 host", "2,220 threads".
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});
std::string with_commas(std::uint64_t count);

/// The part after the last slash or backslash.
std::string_view base_name(std::string_view path);
std::string_view directory_name(std::string_view path);
/// Whether `text` matches a pattern in which '*' stands for any run of characters.
bool matches_wildcards(std::string_view pattern, std::string_view text);

/// "0x7f3a10".
std::string hex(std::uint64_t value);
std::string hex_bytes(ByteView bytes, std::string_view separator = {});
/// These return nothing unless the whole of `text` is a number.
std::optional<std::uint64_t> parse_hex(std::string_view text);
std::optional<std::int64_t> parse_integer(std::string_view text);

}  // namespace inquest
