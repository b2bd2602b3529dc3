#include "codec/json_reader.h"

#include <simdjson.h>

#include <bit>

namespace inquest {
namespace {

void check(simdjson::error_code error) {
  if (error != simdjson::SUCCESS) throw JsonError(simdjson::error_message(error));
}

}  // namespace

struct JsonValue::Access {
  static simdjson::dom::element element(const JsonValue& value) {
    return std::bit_cast<simdjson::dom::element>(value.element_);
  }

  static JsonValue value(simdjson::dom::element element) {
    JsonValue value;
    value.element_ = std::bit_cast<decltype(value.element_)>(element);
    return value;
  }

  template <typename T>
  static T get(const JsonValue& value) {
    T result{};
    check(element(value).get(result));
    return result;
  }
};

bool JsonValue::is_null() const {
  return Access::element(*this).is_null();
}

bool JsonValue::is_string() const {
  return Access::element(*this).is_string();
}

bool JsonValue::is_object() const {
  return Access::element(*this).is_object();
}

bool JsonValue::is_array() const {
  return Access::element(*this).is_array();
}

bool JsonValue::is_integer() const {
  return Access::element(*this).is_int64();
}

bool JsonValue::boolean() const {
  return Access::get<bool>(*this);
}

std::string_view JsonValue::string() const {
  return Access::get<std::string_view>(*this);
}

std::int64_t JsonValue::signed_integer() const {
  return Access::get<std::int64_t>(*this);
}

std::uint64_t JsonValue::unsigned_integer() const {
  return Access::get<std::uint64_t>(*this);
}

std::vector<JsonValue> JsonValue::elements() const {
  const auto array = Access::get<simdjson::dom::array>(*this);
  std::vector<JsonValue> all;
  all.reserve(array.size());
  for (const simdjson::dom::element element : array) all.push_back(Access::value(element));
  return all;
}

std::vector<std::pair<std::string_view, JsonValue>> JsonValue::members() const {
  std::vector<std::pair<std::string_view, JsonValue>> all;
  for (const auto [key, element] : Access::get<simdjson::dom::object>(*this))
    all.emplace_back(key, Access::value(element));
  return all;
}

std::optional<JsonValue> JsonValue::find(std::string_view key) const {
  simdjson::dom::element member;
  if (Access::element(*this)[key].get(member) != simdjson::SUCCESS) return std::nullopt;
  return Access::value(member);
}

JsonValue JsonValue::at(std::string_view key) const {
  const auto member = find(key);
  if (!member) throw JsonError(fmt::format("the field '{}' is missing", key));
  return *member;
}

struct JsonDocument::Parser : simdjson::dom::parser {};

JsonDocument::JsonDocument(std::string_view text, std::size_t max_depth) : parser_(std::make_unique<Parser>()) {
  check(parser_->allocate(text.size(), max_depth));
  simdjson::dom::element root;
  check(parser_->parse(text.data(), text.size()).get(root));
  root_ = JsonValue::Access::value(root);
}

JsonDocument::JsonDocument(JsonDocument&&) noexcept = default;
JsonDocument::~JsonDocument() = default;

std::optional<JsonDocument> JsonDocument::try_parse(std::string_view text) {
  try {
    return JsonDocument(text);
  } catch (const JsonError&) {
    return std::nullopt;
  }
}

}  // namespace inquest
