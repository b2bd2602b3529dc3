#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "model/results.h"

namespace inquest {

/// A streaming JSON writer. Results can hold millions of frames, so no tree is built.
class JsonWriter {
 public:
  enum class Format : std::uint8_t {
    /// For results: a space follows each comma and colon, and the text is safe inside an HTML script element.
    result,
    /// For exported lines and stored columns: compact.
    stored,
  };

  JsonWriter() = default;
  explicit JsonWriter(Format format) : format_(format) {}

  /// Starts the next member of an object.
  JsonWriter& key(std::string_view name);

  void null();
  void boolean(bool value);
  void integer(std::optional<std::int64_t> value);
  void real(double value);
  /// Bytes that are not UTF-8 are read as Windows-1252.
  void string(std::string_view text);
  /// These three write null for an empty or absent value.
  void text(std::string_view text);
  void address(std::optional<std::uint64_t> value);
  void time(std::optional<Time> value);
  void strings(const std::vector<std::string>& texts);

  /// Writes a whole member of an object, or nothing if the text is empty.
  void member_unless_empty(std::string_view name, std::string_view text) {
    if (!text.empty()) key(name).string(text);
  }

  template <typename Members>
  void object(const Members& write_members) {
    open('{');
    write_members();
    close('}');
  }

  template <typename Items, typename Write>
  void array(const Items& items, const Write& write_item) {
    open('[');
    for (const auto& item : items) write_item(item);
    close(']');
  }

  /// An array with one object for each item.
  template <typename Items, typename Write>
  void objects(const Items& items, const Write& write_members) {
    array(items, [&](const auto& item) { object([&] { write_members(item); }); });
  }

  const std::string& output() const { return output_; }
  std::string take_output() && { return std::move(output_); }

 private:
  void start_value();
  void raw(std::string_view token);
  void open(char bracket);
  void close(char bracket);

  std::string output_;
  Format format_ = Format::result;
  bool needs_comma_ = false;
};

}  // namespace inquest
