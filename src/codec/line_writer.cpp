#include "base/base64.h"
#include "base/text.h"
#include "codec/case_codec.h"
#include "codec/json_object.h"
#include "codec/line_fields.h"
#include "codec/record_line.h"
#include "model/measurements.h"

namespace inquest {
namespace {

void write_labels(JsonObject& line, const Labels& labels) {
  JsonObject object(line.key("labels"));
  for (const auto& [key, value] : labels) object.text(key, value);
  object.close();
}

/// A case from a dump keeps its whole frames in `derived`; any other has only what is written here.
void write_frame(std::string& out, const Frame& frame, bool foreign) {
  if (!foreign) return append_json_string(out, frame_label(frame));
  if (frame.module.empty() && frame.file.empty() && frame.line == 0 && frame.module_offset == 0)
    return append_json_string(out, frame.function.empty() ? "??" : frame.function);
  JsonObject object(out);
  object.text("function", frame.function);
  object.text("module", frame.module);
  if (frame.module_offset != 0) object.text("module_offset", hex(frame.module_offset));
  object.text("file", frame.file);
  if (frame.line != 0) object.integer("line", frame.line);
  object.close();
}

void write_measurements(JsonObject& line, const Derived& derived) {
  if (derived.measurements.empty()) return;
  JsonObject object(line.key("measurements"));
  for (const auto& [name, value] : derived.measurements) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      append_json_string(object.key(name), *text);
    } else if (is_address_measurement(name)) {
      object.text(name, hex(std::get<std::int64_t>(value)));
    } else {
      object.integer(name, std::get<std::int64_t>(value));
    }
  }
  object.close();
}

void write_record(JsonObject& line, const HostReport& report) {
  line.text("record", "host-report");
  line.text("host", report.host);
  line.text("time", format_time(report.time));
  write_labels(line, report.labels);
}

void write_record(JsonObject& line, const ClusterNote& note) {
  line.text("record", "note");
  line.text("cluster", note.cluster);
  line.text("time", format_time(note.time));
  line.integer("sequence", note.sequence);
  line.text("author", note.author);
  line.text("text", note.text);
  if (note.status) line.text("status", status_name(*note.status));
  line.text("build", note.build);
}

void write_record(JsonObject& line, const ClusterMove& move) {
  line.text("record", "move");
  line.text("from", move.from);
  line.text("to", move.to);
  line.integer("cases", move.cases);
}

void write_record(JsonObject& line, const Announcement& announcement) {
  line.text("record", "announcement");
  line.text("subject", announcement.subject);
}

}  // namespace

std::string format_line(const Case& stored) {
  const Circumstances& circumstances = stored.circumstances;
  const Derived& derived = stored.derived;
  std::string out;
  JsonObject line(out);
  line.text("id", stored.id);
  line.text("cluster", cluster_id(derived.mechanism, derived.site));
  if (is_plausible_time(circumstances.time.value_or(-1))) line.text("time", format_time(*circumstances.time));
  if (circumstances.time_source != TimeSource::label)
    line.text("time_source", time_source_name(circumstances.time_source));
  line.text("path", circumstances.path);
  for (const auto& [name, member] : line_text_fields) line.text(name, derived.*member);
  if (derived.fault_address) line.text("fault_address", hex(*derived.fault_address));
  line.array("stack", derived.crashing_frames(), [&](const Frame& f) { write_frame(out, f, derived.is_imported()); });
  write_labels(line, circumstances.labels);
  line.array("modules", derived.modules, [&](const ModuleIdentity& module) {
    JsonObject object(out);
    object.text("name", module.name);
    object.text("version", module.version);
    object.text("build_id", module.build_id);
    if (derived.is_imported()) object.text("path", module.path);
    object.close();
  });
  write_measurements(line, derived);
  if (!derived.is_imported()) {
    line.text("derived", to_base64(encode(derived)));
    line.text("observed", to_base64(encode(stored.observed)));
  }
  line.close();
  return out;
}

std::string format_line(const SideRecord& record) {
  std::string out;
  JsonObject line(out);
  std::visit([&](const auto& one) { write_record(line, one); }, record);
  line.close();
  return out;
}

}  // namespace inquest
