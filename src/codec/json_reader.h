#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"

namespace inquest {

/// The text is not JSON, or a value is missing or of another type than the reader asked for.
class JsonError : public Error {
 public:
  using Error::Error;
};

/// A value in a JsonDocument, which must outlive it. Asking for the wrong type throws JsonError.
class JsonValue {
 public:
  bool is_null() const;
  bool is_string() const;
  bool is_object() const;
  bool is_array() const;
  /// Whether `integer()` would succeed.
  bool is_integer() const;

  bool boolean() const;
  std::string_view string() const;
  /// Refuses a fraction, and a number that does not fit in T.
  template <typename T = std::int64_t>
  T integer() const {
    if constexpr (std::is_signed_v<T>) {
      return narrowed<T>(signed_integer());
    } else {
      return narrowed<T>(unsigned_integer());
    }
  }

  std::vector<JsonValue> elements() const;
  std::vector<std::pair<std::string_view, JsonValue>> members() const;
  /// Nothing if this value is not an object, or has no such member.
  std::optional<JsonValue> find(std::string_view key) const;
  JsonValue at(std::string_view key) const;

 private:
  friend class JsonDocument;
  struct Access;

  template <typename T, typename Wide>
  static T narrowed(Wide value) {
    if (!std::in_range<T>(value)) throw JsonError("a number is out of range");
    return static_cast<T>(value);
  }
  std::int64_t signed_integer() const;
  std::uint64_t unsigned_integer() const;

  /// The bytes of a simdjson::dom::element, which keeps that large header out of this one.
  std::array<std::uint64_t, 2> element_{};
};

/// Parsed JSON. It takes up to about 14 times the size of its text, so callers bound that.
class JsonDocument {
 public:
  /// Throws JsonError if the text is not JSON, or is nested deeper than `max_depth`.
  explicit JsonDocument(std::string_view text, std::size_t max_depth = 64);
  JsonDocument(JsonDocument&&) noexcept;
  ~JsonDocument();

  /// Nothing where the constructor would throw.
  static std::optional<JsonDocument> try_parse(std::string_view text);

  JsonValue root() const { return root_; }

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
  JsonValue root_;
};

}  // namespace inquest
