#pragma once

#include <simdjson.h>

#include <optional>
#include <string>
#include <string_view>

#include "model/records.h"

namespace inquest::line {

// The checked values of a parsed line. An Error names the field. Null counts as absent.

using Value = simdjson::dom::element;
using Object = simdjson::dom::object;

/// A string; a number or a truth value gives its spelling, and null gives nothing.
std::string text_of(Value value, std::string_view field);
std::int64_t integer_of(Value value, std::string_view field);
/// A number, or "0x7f3a10".
std::uint64_t address_of(Value value, std::string_view field);
Object object_of(Value value, std::string_view field);
simdjson::dom::array array_of(Value value, std::string_view field, std::size_t most);
/// Refuses an empty or overlong name, and control characters.
void check_name(std::string_view name, std::string_view field);

/// Takes `labels`, `host` and `time`, and returns false for any other field.
bool read_circumstance(std::string_view field, Value value, Circumstances& circumstances);

SideRecord read_side_record(std::string_view kind, Object object);
std::vector<SideRecord> read_side_records(Value list);

}  // namespace inquest::line
