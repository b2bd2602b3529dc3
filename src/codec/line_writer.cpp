#include "base/base64.h"
#include "codec/case_codec.h"
#include "codec/json_writer.h"
#include "codec/line_fields.h"
#include "codec/record_line.h"
#include "model/measurements.h"

namespace inquest {
namespace {

void write_labels(JsonWriter& json, const Labels& labels) {
  json.key("labels").object([&] {
    for (const auto& [key, value] : labels) json.member_unless_empty(key, value);
  });
}

/// A case from a dump has its full frames in `derived`. An imported case has only what is written here.
void write_frame(JsonWriter& json, const Frame& frame, bool imported) {
  if (!imported) return json.string(frame_label(frame));
  if (frame.module.empty() && frame.file.empty() && frame.line == 0 && frame.module_offset == 0)
    return json.string(frame.function.empty() ? std::string_view("??") : frame.function);
  json.object([&] {
    json.member_unless_empty("function", frame.function);
    json.member_unless_empty("module", frame.module);
    if (frame.module_offset != 0) json.key("module_offset").address(frame.module_offset);
    json.member_unless_empty("file", frame.file);
    if (frame.line != 0) json.key("line").integer(frame.line);
  });
}

void write_measurements(JsonWriter& json, const Derived& derived) {
  for (const auto& [name, value] : derived.measurements) {
    json.key(name);
    if (const auto* text = std::get_if<std::string>(&value)) {
      json.string(*text);
    } else if (is_address_measurement(name)) {
      json.address(static_cast<std::uint64_t>(std::get<std::int64_t>(value)));
    } else {
      json.integer(std::get<std::int64_t>(value));
    }
  }
}

void write_case_fields(JsonWriter& json, const Case& stored) {
  const Circumstances& circumstances = stored.circumstances;
  const Derived& derived = stored.derived;
  const bool imported = derived.is_imported();
  json.member_unless_empty("id", stored.id);
  json.key("cluster").string(cluster_of(derived).id);
  if (is_plausible_time(circumstances.time.value_or(-1))) json.key("time").time(circumstances.time);
  if (circumstances.time_source != TimeSource::label)
    json.member_unless_empty("time_source", time_source_name(circumstances.time_source));
  json.member_unless_empty("path", circumstances.path);
  for (const auto& [name, member] : line_text_fields) json.member_unless_empty(name, derived.*member);
  if (derived.fault_address) json.key("fault_address").address(derived.fault_address);
  json.key("stack").array(derived.crashing_frames(), [&](const Frame& frame) { write_frame(json, frame, imported); });
  write_labels(json, circumstances.labels);
  json.key("modules").objects(derived.modules, [&](const ModuleIdentity& module) {
    json.member_unless_empty("name", module.name);
    json.member_unless_empty("version", module.version);
    json.member_unless_empty("build_id", module.build_id);
    if (imported) json.member_unless_empty("path", module.path);
  });
  if (!derived.measurements.empty()) json.key("measurements").object([&] { write_measurements(json, derived); });
  if (imported && derived.identity != BugIdentity()) {
    json.key("identity").object([&] {
      for (const auto& [name, member] : line_identity_fields) json.member_unless_empty(name, derived.identity.*member);
    });
  }
  if (imported) return;
  json.member_unless_empty("derived", to_base64(encode(derived)));
  if (!derived.is_from_text) json.member_unless_empty("observed", to_base64(encode(stored.observed)));
}

void write_record(JsonWriter& json, const HostReport& report) {
  json.key("record").string("host-report");
  json.member_unless_empty("host", report.host);
  json.key("time").time(report.time);
  write_labels(json, report.labels);
}

void write_record(JsonWriter& json, const ClusterNote& note) {
  json.key("record").string("note");
  json.member_unless_empty("cluster", note.cluster);
  json.key("time").time(note.time);
  json.key("sequence").integer(note.sequence);
  json.member_unless_empty("author", note.author);
  json.member_unless_empty("text", note.text);
  if (note.status) json.key("status").string(status_name(*note.status));
  json.member_unless_empty("build", note.build);
  if (note.assignee) json.key("assignee").string(*note.assignee);
}

void write_record(JsonWriter& json, const ClusterMove& move) {
  json.key("record").string("move");
  json.member_unless_empty("from", move.from);
  json.member_unless_empty("to", move.to);
  json.key("cases").integer(move.cases);
}

void write_record(JsonWriter& json, const ClusterRule& rule) {
  json.key("record").string("cluster-rule");
  json.key("sequence").integer(rule.sequence);
  json.key("kind").string(ClusterRule::kind_names.at(static_cast<std::size_t>(rule.kind)));
  json.member_unless_empty("cluster", rule.cluster);
  json.member_unless_empty("into", rule.into.id);
  json.member_unless_empty("mechanism", rule.into.mechanism);
  json.member_unless_empty("site", rule.into.site);
  json.member_unless_empty("text", rule.text);
}

void write_record(JsonWriter& json, const Announcement& announcement) {
  json.key("record").string("announcement");
  json.member_unless_empty("subject", announcement.subject);
}

void write_record(JsonWriter& json, const RuntimeFrameLines& frames) {
  json.key("record").string("runtime-frames");
  json.key("lines").strings(frames.lines);
}

}  // namespace

std::string format_line(const Case& stored) {
  JsonWriter json(JsonWriter::Format::stored);
  json.object([&] { write_case_fields(json, stored); });
  return std::move(json).take_output();
}

std::string format_line(const SideRecord& record) {
  JsonWriter json(JsonWriter::Format::stored);
  json.object([&] { std::visit([&](const auto& one) { write_record(json, one); }, record); });
  return std::move(json).take_output();
}

}  // namespace inquest
