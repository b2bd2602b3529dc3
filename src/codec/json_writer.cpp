#include "codec/json_writer.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/unicode.h"

namespace inquest {

void JsonWriter::start_value() {
  if (!std::exchange(needs_comma_, true)) return;
  output_ += ',';
  if (format_ == Format::result) output_ += ' ';
}

void JsonWriter::raw(std::string_view token) {
  start_value();
  output_ += token;
}

void JsonWriter::open(char bracket) {
  start_value();
  output_ += bracket;
  needs_comma_ = false;
}

void JsonWriter::close(char bracket) {
  output_ += bracket;
  needs_comma_ = true;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  output_ += ':';
  if (format_ == Format::result) output_ += ' ';
  needs_comma_ = false;
  return *this;
}

void JsonWriter::null() {
  raw("null");
}

void JsonWriter::boolean(bool value) {
  raw(value ? "true" : "false");
}

void JsonWriter::integer(std::optional<std::int64_t> value) {
  raw(value ? std::to_string(*value) : "null");
}

void JsonWriter::real(double value) {
  raw(std::isfinite(value) ? fmt::format("{}", value) : "null");
}

void JsonWriter::string(std::string_view text) {
  start_value();
  output_ += '"';
  const bool for_html = format_ == Format::result;
  const auto is_plain = [for_html](char c) {
    return c >= ' ' && c < 0x7f && c != '"' && c != '\\' && (c != '<' || !for_html);
  };
  if (std::ranges::all_of(text, is_plain)) {
    output_.append(text) += '"';
    return;
  }
  const std::string valid = to_valid_utf8(text);
  for (std::size_t i = 0; i < valid.size(); ++i) {
    auto byte = static_cast<std::uint8_t>(valid[i]);
    // The C1 controls, like the C0 ones, can drive a terminal; and "<" could end a page's script element.
    const bool c1_control = byte == 0xc2 && static_cast<std::uint8_t>(valid[i + 1]) < 0xa0;
    const bool ends_script = for_html && byte == '<' && (valid[i + 1] == '/' || valid[i + 1] == '!');
    if (c1_control) byte = static_cast<std::uint8_t>(valid[++i]);
    if (byte < 0x20 || byte == 0x7f || c1_control || ends_script) {
      output_ += fmt::format("\\u{:04x}", byte);
    } else {
      if (byte == '"' || byte == '\\') output_ += '\\';
      output_ += valid[i];
    }
  }
  output_ += '"';
}

void JsonWriter::text(std::string_view text) {
  text.empty() ? null() : string(text);
}

void JsonWriter::address(std::optional<std::uint64_t> value) {
  text(value ? hex(*value) : "");
}

void JsonWriter::time(std::optional<Time> value) {
  text(value ? format_time(*value) : "");
}

void JsonWriter::strings(const std::vector<std::string>& texts) {
  array(texts, [&](const std::string& item) { string(item); });
}

}  // namespace inquest
