#include "codec/line_values.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "codec/record_line.h"
#include "signature/runtime_frames.h"

namespace inquest::line {
namespace {

constexpr std::size_t max_labels = 2000;
constexpr std::size_t max_name_size = 256;
constexpr std::size_t max_ignored_fields = 10;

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

/// Some JSON writers give Unix time an exponent, as in 1.7723232E9.
std::string without_exponent(std::string time) {
  if (time.find_first_of("eE") == std::string::npos) return time;
  double seconds = 0;
  const char* const last = time.data() + time.size();
  const auto [end, error] = std::from_chars(time.data(), last, seconds);
  return error == std::errc() && end == last ? fmt::format("{:#}", seconds) : time;
}

void read_label(std::string_view key, Value value, const Context& context, Circumstances& circumstances) {
  std::string text = text_of(value, key);
  if (key.size() == 4 && to_lower(key) == "time") text = without_exponent(std::move(text));
  (context.is_exported ? add_exported_label : add_label)(circumstances, key, text);
}

void ignore_other_fields(std::string_view kind, Object object, std::initializer_list<std::string_view> known,
                         Context& context) {
  for (const auto [field, value] : object) {
    if (field != "record" && !value.is_null() && std::ranges::find(known, field) == known.end())
      context.ignore(kind, field);
  }
}

HostReport read_host_report(Object object, Context& context) {
  Circumstances given;
  for (const auto [field, value] : object) {
    if (!read_circumstance(field, value, context, given) && field != "record" && !value.is_null())
      context.ignore("host-report", field);
  }
  if (!given.time) fail("`time` is missing");
  auto host = given.labels.extract("host");
  if (!host) fail("`host` is missing");
  return {std::move(host.mapped()), *given.time, std::move(given.labels)};
}

ClusterNote read_note(Object object) {
  ClusterNote note{.cluster = name_in(object, "cluster"),
                   .time = parse_time(without_exponent(text_of(field_of(object, "time"), "time"))),
                   .sequence = parse_integer(optional_text(object, "sequence")).value_or(0),
                   .author = optional_text(object, "author"),
                   .text = optional_text(object, "text"),
                   .build = optional_text(object, "build")};
  if (object["assignee"].is_string()) note.assignee = optional_text(object, "assignee");
  const std::string status = optional_text(object, "status");
  for (const ClusterStatus known : {ClusterStatus::open, ClusterStatus::fixed, ClusterStatus::ignored}) {
    if (status == status_name(known)) note.status = known;
  }
  if (!status.empty() && !note.status) fail("`status` must be open, fixed or ignored");
  if (!is_plausible_time(note.time)) fail("`time` is out of range");
  return note;
}

ClusterMove read_move(Object object) {
  const std::int64_t cases = integer_of(field_of(object, "cases"), "cases");
  if (cases < 1 || cases > std::int64_t{1} << 48) fail("`cases` is out of range");
  return {name_in(object, "from"), name_in(object, "to"), cases};
}

ClusterRule read_cluster_rule(Object object) {
  const auto* kind = std::ranges::find(ClusterRule::kind_names, optional_text(object, "kind"));
  if (kind == ClusterRule::kind_names.end()) fail("`kind` is not a kind of rule that this inquest knows");
  ClusterRule rule{.sequence = integer_of(field_of(object, "sequence"), "sequence"),
                   .kind = static_cast<ClusterRule::Kind>(kind - ClusterRule::kind_names.begin()),
                   .cluster = name_in(object, "cluster"),
                   .text = optional_text(object, "text")};
  if (rule.sequence < 0 || rule.sequence > INT32_MAX) fail("`sequence` is out of range");
  if (rule.kind == ClusterRule::Kind::merge)
    rule.into = {name_in(object, "into"), name_in(object, "mechanism"), optional_text(object, "site")};
  return rule;
}

Announcement read_announcement(Object object) {
  Announcement announcement{optional_text(object, "subject")};
  if (announcement.subject.empty()) fail("`subject` is missing");
  return announcement;
}

RuntimeFrameLines read_runtime_frames(Object object) {
  std::string text;
  for (const Value one : array_of(field_of(object, "lines"), "lines", SIZE_MAX)) text += text_of(one, "lines") + "\n";
  return {with_context("`lines`", [&] { return parse_runtime_frame_lines(text); })};
}

/// For the records that a store keeps as their lines.
SideRecord read_entry(std::string_view kind, Object object, Context& context) {
  if (kind == "note") {
    ignore_other_fields(kind, object, {"cluster", "time", "sequence", "author", "text", "status", "build"}, context);
    return read_note(object);
  }
  if (kind == "move") {
    ignore_other_fields(kind, object, {"from", "to", "cases"}, context);
    return read_move(object);
  }
  if (kind == "cluster-rule") {
    ignore_other_fields(kind, object, {"sequence", "kind", "cluster", "into", "mechanism", "site", "text"}, context);
    return read_cluster_rule(object);
  }
  if (kind == "announcement") {
    ignore_other_fields(kind, object, {"subject"}, context);
    return read_announcement(object);
  }
  if (kind != "runtime-frames") fail("'{:.60}' is not a kind of record that this inquest knows", kind);
  ignore_other_fields(kind, object, {"lines"}, context);
  return read_runtime_frames(object);
}

}  // namespace

std::string text_of(Value value, std::string_view field) {
  if (std::string_view text; value.get(text) == simdjson::SUCCESS) return std::string(text);
  if (value.is_null()) return {};
  if (value.is_array() || value.is_object()) fail("`{:.60}` must be a string", field);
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

simdjson::dom::array array_of(Value value, std::string_view field, std::size_t max_size) {
  simdjson::dom::array array;
  if (value.get(array) != simdjson::SUCCESS) fail("`{}` must be a list", field);
  if (array.size() > max_size) fail("`{}` is longer than the limit of {}", field, with_commas(max_size));
  return array;
}

void check_name(std::string_view name, std::string_view field) {
  if (name.empty()) fail("`{}` is missing", field);
  if (name.size() > max_name_size) fail("`{}` is longer than the limit of {} bytes", field, max_name_size);
  if (std::ranges::any_of(name, [](unsigned char c) { return c < 0x20; }))
    fail("`{}` holds a control character", field);
}

void Context::ignore(std::string_view parent, std::string_view field) {
  if (ignored_fields.size() >= max_ignored_fields) return;
  // The same field can recur in every frame of every line, so its name is built without allocating.
  name_buffer.assign(parent).append(parent.empty() ? "" : ".");
  if (field.size() <= 60) {
    name_buffer += field;
  } else {
    name_buffer += fmt::format("{:.60}", field);
  }
  ignored_fields.insert(name_buffer);
}

bool read_circumstance(std::string_view field, Value value, const Context& context, Circumstances& circumstances) {
  if (field == "host" || field == "time") {
    read_label(field, value, context, circumstances);
    return true;
  }
  if (field != "labels") return false;
  if (value.is_null()) return true;
  const Object labels = object_of(value, field);
  if (labels.size() > max_labels) fail("`labels` has more than the limit of {}", with_commas(max_labels));
  for (const auto [key, label] : labels) read_label(key, label, context, circumstances);
  return true;
}

SideRecord read_side_record(std::string_view kind, Object object, Context& context) {
  if (kind == "host-report") return read_host_report(object, context);
  SideRecord record = read_entry(kind, object, context);
  // Escaping and conversion to UTF-8 make a byte six at most, so only a long line can grow past the limit.
  if (context.size > max_line_size / 8) check_line_size(format_line(record));
  return record;
}

std::vector<SideRecord> read_side_records(Value list, Context& context) {
  std::vector<SideRecord> records;
  for (const Value one : array_of(list, "records", SIZE_MAX)) {
    const Object object = object_of(one, "each of records");
    records.push_back(
        with_context("`records`", [&] { return read_side_record(optional_text(object, "record"), object, context); }));
  }
  return records;
}

}  // namespace inquest::line
