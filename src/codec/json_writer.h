#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "model/results.h"

namespace inquest {

/// Writes JSON as it goes, in the interface's conventions. Results can hold millions of frames, so no tree is built.
class JsonWriter {
 public:
  /// Starts the next member of an object.
  JsonWriter& key(std::string_view name);

  void null();
  void boolean(bool value);
  void integer(std::optional<std::int64_t> value);
  void real(double value);
  /// Bytes that are not UTF-8 are read as Windows-1252.
  void string(std::string_view text);
  /// These give null for "not known": an empty text, or nothing.
  void text(std::string_view text);
  void address(std::optional<std::uint64_t> value);
  void time(std::optional<Time> value);
  void strings(const std::vector<std::string>& texts);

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

 private:
  void raw(std::string_view token);
  void open(char bracket);
  void close(char bracket);

  std::string output_;
  bool needs_comma_ = false;
};

}  // namespace inquest
