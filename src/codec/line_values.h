#pragma once

#include <simdjson.h>

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "model/records.h"

namespace inquest::line {

// Typed access to the values of a parsed line. An Error names the field. Null counts as absent.

using Value = simdjson::dom::element;
using Object = simdjson::dom::object;

/// Accepts a string, an integer, true or false. Null gives an empty string.
std::string text_of(Value value, std::string_view field);
std::int64_t integer_of(Value value, std::string_view field);
/// Accepts a number, or a string such as "0x7f3a10".
std::uint64_t address_of(Value value, std::string_view field);
Object object_of(Value value, std::string_view field);
simdjson::dom::array array_of(Value value, std::string_view field, std::size_t max_size);
/// Refuses an empty or overlong name, and control characters.
void check_name(std::string_view name, std::string_view field);

/// What the readers of one line's parts share.
struct Context {
  /// The size of the line, in bytes.
  std::size_t size = 0;
  /// Whether `export` wrote the line. Its labels are then kept exactly as they were stored.
  bool is_exported = false;
  /// The first few unknown fields of this line and the earlier ones.
  std::set<std::string> ignored_fields;
  std::string name_buffer;

  /// `parent` is empty for a field of a case.
  void ignore(std::string_view parent, std::string_view field);
};

/// Reads `labels`, `host` and `time`. Returns false for any other field.
bool read_circumstance(std::string_view field, Value value, const Context& context, Circumstances& circumstances);

/// Refuses a record that could not be read back from a store, where it would hide all the others of its kind.
SideRecord read_side_record(std::string_view kind, Object object, Context& context);
std::vector<SideRecord> read_side_records(Value list, Context& context);

}  // namespace inquest::line
