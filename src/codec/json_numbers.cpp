#include "codec/json_numbers.h"

#include <charconv>
#include <cstdint>

#include "base/scanner.h"
#include "base/text.h"

namespace inquest {
namespace {

/// The position after the string that opens at `start`.
std::size_t end_of_string(std::string_view json, std::size_t start) {
  for (std::size_t quote = start; (quote = json.find('"', quote + 1)) != std::string_view::npos;) {
    std::size_t backslashes = 0;
    while (json[quote - 1 - backslashes] == '\\') ++backslashes;
    if (backslashes % 2 == 0) return quote + 1;
  }
  return json.size();
}

template <typename Integer>
bool fits(std::string_view token) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), value);
  return error == std::errc() && end == token.data() + token.size();
}

/// The grammar is in RFC 8259, section 6.
bool is_json_number(std::string_view token) {
  Scanner number(token);
  number.skip("-");
  if (!number.skip("0") && number.digits().empty()) return false;
  if (number.skip(".") && number.digits().empty()) return false;
  if (!number.skip("e") && !number.skip("E")) return number.done();
  if (!number.skip("+")) number.skip("-");
  return !number.digits().empty() && number.done();
}

bool is_inexact_number(std::string_view token) {
  const bool exact = token.starts_with('-') ? fits<std::int64_t>(token) && token != "-0" : fits<std::uint64_t>(token);
  return !exact && is_json_number(token);
}

}  // namespace

std::string_view quote_inexact_numbers(std::string_view json, std::string& buffer) {
  buffer.clear();
  std::size_t copied = 0;
  for (std::size_t at = 0; at < json.size();) {
    if (json[at] == '"') {
      at = end_of_string(json, at);
    } else if (json[at] == '-' || is_digit(json[at])) {
      Scanner rest(json.substr(at));
      const std::string_view token = rest.take_while(
          [](char c) { return is_digit(c) || c == '.' || c == '-' || c == '+' || c == 'e' || c == 'E'; });
      rest.skip_spaces();
      // A number in place of a key must stay an error.
      if (is_inexact_number(token) && rest.peek() != ':') {
        buffer.append(json.substr(copied, at - copied)).append("\"").append(token).append("\"");
        copied = at + token.size();
      }
      at += token.size();
    } else {
      ++at;
    }
  }
  if (copied == 0) return json;
  return buffer.append(json.substr(copied));
}

}  // namespace inquest
