#include "codec/line_values.h"

#include <algorithm>

#include "base/text.h"

namespace inquest::line {
namespace {

constexpr std::size_t max_labels = 2000;
constexpr std::size_t max_name_size = 256;

Value field_of(Object object, std::string_view field) {
  Value value;
  if (object[field].get(value) != simdjson::SUCCESS || value.is_null()) fail("`{}` is missing", field);
  return value;
}

std::string optional_text(Object object, std::string_view field) {
  Value value;
  return object[field].get(value) == simdjson::SUCCESS ? text_of(value, field) : "";
}

std::string name_in(Object object, std::string_view field) {
  std::string name = optional_text(object, field);
  check_name(name, field);
  return name;
}

HostReport read_host_report(Object object) {
  Circumstances given;
  for (const auto [field, value] : object) read_circumstance(field, value, given);
  if (!given.time) fail("`time` is missing");
  auto host = given.labels.extract("host");
  if (!host) fail("`host` is missing");
  return {std::move(host.mapped()), *given.time, std::move(given.labels)};
}

ClusterNote read_note(Object object) {
  ClusterNote note{.cluster = name_in(object, "cluster"),
                   .time = parse_time(text_of(field_of(object, "time"), "time")),
                   .sequence = parse_integer(optional_text(object, "sequence")).value_or(0),
                   .author = optional_text(object, "author"),
                   .text = optional_text(object, "text"),
                   .build = optional_text(object, "build")};
  const std::string status = optional_text(object, "status");
  for (const ClusterStatus known : {ClusterStatus::open, ClusterStatus::fixed, ClusterStatus::ignored}) {
    if (status == status_name(known)) note.status = known;
  }
  if (!status.empty() && !note.status) fail("`status` must be open, fixed or ignored");
  return note;
}

}  // namespace

std::string text_of(Value value, std::string_view field) {
  if (std::string_view text; value.get(text) == simdjson::SUCCESS) return std::string(text);
  if (value.is_null()) return {};
  if (value.is_array() || value.is_object()) fail("`{:.60}` must be a string", field);
  if (double real = 0; value.type() == simdjson::dom::element_type::DOUBLE && value.get(real) == simdjson::SUCCESS)
    return fmt::format("{:#}", real);
  return simdjson::minify(value);
}

std::int64_t integer_of(Value value, std::string_view field) {
  std::int64_t number = 0;
  if (value.get(number) != simdjson::SUCCESS) fail("`{:.60}` must be a whole number", field);
  return number;
}

std::uint64_t address_of(Value value, std::string_view field) {
  if (std::uint64_t number = 0; value.get(number) == simdjson::SUCCESS) return number;
  const std::string text = text_of(value, field);
  const auto address = text.starts_with("0x") ? parse_hex(text) : std::nullopt;
  if (!address) fail("`{}` must be an address, such as \"0x7f3a10\"", field);
  return *address;
}

Object object_of(Value value, std::string_view field) {
  Object object;
  if (value.get(object) != simdjson::SUCCESS) fail("`{}` must be an object", field);
  return object;
}

simdjson::dom::array array_of(Value value, std::string_view field, std::size_t most) {
  simdjson::dom::array array;
  if (value.get(array) != simdjson::SUCCESS) fail("`{}` must be a list", field);
  if (array.size() > most) fail("`{}` is longer than the limit of {}", field, with_commas(most));
  return array;
}

void check_name(std::string_view name, std::string_view field) {
  if (name.empty()) fail("`{}` is missing", field);
  if (name.size() > max_name_size) fail("`{}` is longer than the limit of {} bytes", field, max_name_size);
  if (std::ranges::any_of(name, [](unsigned char c) { return c < 0x20; }))
    fail("`{}` holds a control character", field);
}

bool read_circumstance(std::string_view field, Value value, Circumstances& circumstances) {
  if (field == "host" || field == "time") {
    add_label(circumstances, field, text_of(value, field));
    return true;
  }
  if (field != "labels") return false;
  if (value.is_null()) return true;
  const Object labels = object_of(value, field);
  if (labels.size() > max_labels) fail("`labels` has more than the limit of {}", with_commas(max_labels));
  for (const auto [key, label] : labels) add_label(circumstances, key, text_of(label, key));
  return true;
}

SideRecord read_side_record(std::string_view kind, Object object) {
  if (kind == "host-report") return read_host_report(object);
  if (kind == "note") return read_note(object);
  if (kind == "announcement") return Announcement{text_of(field_of(object, "subject"), "subject")};
  if (kind != "move") fail("'{:.60}' is not a kind of record that this inquest knows", kind);
  const std::int64_t cases = integer_of(field_of(object, "cases"), "cases");
  if (cases < 1 || cases > std::int64_t{1} << 48) fail("`cases` is out of range");
  return ClusterMove{name_in(object, "from"), name_in(object, "to"), cases};
}

std::vector<SideRecord> read_side_records(Value list) {
  std::vector<SideRecord> records;
  for (const Value one : array_of(list, "records", SIZE_MAX)) {
    const Object object = object_of(one, "each of records");
    records.push_back(
        with_context("`records`", [&] { return read_side_record(optional_text(object, "record"), object); }));
  }
  return records;
}

}  // namespace inquest::line
