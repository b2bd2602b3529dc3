#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace inquest {

/// Appends a JSON string. Bytes that are not UTF-8 are read as Windows-1252.
void append_json_string(std::string& out, std::string_view text);

/// Appends one JSON object of a stored form, in which what is not known is left out.
class JsonObject {
 public:
  explicit JsonObject(std::string& out) : out_(out) { out_ += '{'; }

  /// The value must be appended to the result.
  std::string& key(std::string_view name) {
    if (out_.back() != '{') out_ += ',';
    append_json_string(out_, name);
    return out_ += ':';
  }
  void text(std::string_view name, std::string_view value) {
    if (!value.empty()) append_json_string(key(name), value);
  }
  void integer(std::string_view name, std::int64_t value) { key(name) += std::to_string(value); }

  template <typename Items, typename Write>
  void array(std::string_view name, const Items& items, const Write& append_item) {
    key(name) += '[';
    for (const auto& item : items) {
      if (out_.back() != '[') out_ += ',';
      append_item(item);
    }
    out_ += ']';
  }

  void close() { out_ += '}'; }

 private:
  std::string& out_;
};

}  // namespace inquest
