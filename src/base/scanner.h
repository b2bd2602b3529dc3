#pragma once

#include <optional>
#include <string_view>

#include "base/text.h"

namespace inquest {

/// A cursor over a line of text. A step that does not match does not move the cursor.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }
  char peek() const { return rest_.empty() ? '\0' : rest_.front(); }

  bool skip(std::string_view literal) {
    if (!rest_.starts_with(literal)) return false;
    rest_.remove_prefix(literal.size());
    return true;
  }

  /// Moves to just after the next `literal`.
  bool skip_past(std::string_view literal) {
    const std::size_t found = rest_.find(literal);
    if (found == std::string_view::npos) return false;
    rest_.remove_prefix(found + literal.size());
    return true;
  }

  template <typename Predicate>
  std::string_view take_while(const Predicate& wanted) {
    std::size_t length = 0;
    while (length < rest_.size() && wanted(rest_[length])) ++length;
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  bool skip_spaces() {
    return !take_while([](char c) { return is_space(c); }).empty();
  }
  std::string_view digits() {
    return take_while([](char c) { return is_digit(c); });
  }
  std::string_view hex_digits() {
    return take_while([](char c) { return is_hex_digit(c); });
  }
  std::string_view word() {
    return take_while([](char c) { return !is_space(c); });
  }

  std::optional<std::int64_t> number() {
    constexpr std::size_t max_digits = 18;
    std::int64_t value = 0;
    std::size_t length = 0;
    for (; length < rest_.size() && is_digit(rest_[length]); ++length) {
      if (length == max_digits) return std::nullopt;
      value = value * 10 + (rest_[length] - '0');
    }
    rest_.remove_prefix(length);
    return length > 0 ? std::optional(value) : std::nullopt;
  }

  /// A hexadecimal number that starts with "0x".
  std::optional<std::uint64_t> address() {
    Scanner ahead = *this;
    const auto value = ahead.skip("0x") ? parse_hex(ahead.hex_digits()) : std::nullopt;
    if (value) *this = ahead;
    return value;
  }

 private:
  std::string_view rest_;
};

}  // namespace inquest
