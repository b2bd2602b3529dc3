#include "render/json/case_json.h"
#include "arch/architecture.h"
#include "model/measurements.h"
#include "render/json/finding_json.h"
#include "render/json/frames_json.h"
#include "render/json/labels_json.h"
#include "render/shared/case_sentences.h"

namespace inquest {
namespace {

void write_measurement(JsonWriter& json, const Derived& derived, const MeasurementColumn& column) {
  const auto found = derived.measurements.find(std::string(column.name));
  json.key(column.name);
  if (found == derived.measurements.end()) {
    json.null();
  } else if (const auto* text = std::get_if<std::string>(&found->second)) {
    json.string(*text);
  } else if (column.type == ColumnType::address) {
    json.address(std::get<std::int64_t>(found->second));
  } else {
    json.integer(std::get<std::int64_t>(found->second));
  }
}

void write_registers(JsonWriter& json, const Architecture* architecture, const Registers& registers) {
  json.key("registers").object([&] {
    for (Register reg = 0; architecture != nullptr && reg < max_registers; ++reg) {
      if (registers.has(reg)) json.key(architecture->register_name(reg)).address(registers.get(reg));
    }
  });
}

void write_circumstances(JsonWriter& json, const Circumstances& circumstances) {
  json.key("path").text(circumstances.path);
  json.key("time").time(circumstances.time);
  json.key("time_source").text(time_source_name(circumstances.time_source));
  write_labels(json, circumstances.labels);
}

void write_origin(JsonWriter& json, const std::optional<Origin>& found) {
  object_or_null(json, found, [&](const Origin& origin) {
    json.key("kind").text(origin.kind);
    json.key("name").text(origin.name);
    json.key("expression").text(origin.expression);
    json.key("function").text(origin.function);
    json.key("file").text(origin.file);
    json.key("line").integer(origin.line > 0 ? std::optional(origin.line) : std::nullopt);
    json.key("description").text(describe_origin(origin));
  });
}

void write_threads(JsonWriter& json, const Case& shown, bool with_variables) {
  const Process& process = shown.observed.process;
  std::map<ThreadId, const Registers*> registers;
  for (const Thread& thread : process.threads) registers[thread.id] = &thread.registers;
  const Derived& derived = shown.derived;
  if (!derived.threads.empty() && !derived.is_from_text) registers[derived.threads.front().id] = &derived.registers;
  json.key("threads").objects(derived.threads, [&](const ThreadStack& thread) {
    json.key("id").integer(derived.is_imported() ? std::nullopt : std::optional(thread.id));
    const bool has_variables = with_variables && &thread == derived.threads.data();
    write_frames(json.key("frames"), thread.frames, !derived.is_imported(),
                 has_variables ? derived.frames_with_variables.value_or(0) : 0);
    json.key("incomplete").text(thread.incomplete);
    if (registers.contains(thread.id)) write_registers(json, derived.architecture, *registers[thread.id]);
  });
}

}  // namespace

void write_case(JsonWriter& json, const Case& shown, bool with_variables) {
  const Derived& derived = shown.derived;
  const Process& process = shown.observed.process;
  json.key("id").text(shown.id);
  json.key("cluster").text(cluster_of(derived).id);
  json.key("source").text(source_name(source_of(shown)));
  json.key("program").text(derived.program);
  json.key("command_line");
  process.command_line.empty() ? json.null() : json.strings(process.command_line);
  // An imported case has no observed part, and neither has a case that was too large to send in full.
  json.key("pid").integer(process.architecture != nullptr   ? process.pid
                          : derived.pid || !derived.account ? derived.pid
                                                            : derived.account->writer_pid);
  json.key("architecture").text(derived.architecture != nullptr ? derived.architecture->name : "");
  json.key("signal").text(derived.signal);
  json.key("signal_code").text(derived.signal_code);
  json.key("fault_address").address(derived.fault_address);
  json.key("sender_pid").integer(derived.sender_pid);
  json.key("mechanism").text(derived.mechanism);
  json.key("confidence").text(derived.is_imported() ? "" : confidence_name(derived.confidence));
  json.key("summary").text(derived.summary);
  json.key("evidence").strings(derived.evidence);
  write_origin(json.key("origin"), derived.origin);
  json.key("message").text(derived.message);
  json.key("site").text(derived.site);
  json.key("check").text(derived.identity.check);
  json.key("suspect_module").text(derived.suspect_module);
  write_circumstances(json, shown.circumstances);
  write_registers(json, derived.architecture, derived.registers);
  json.key("crashing_thread")
      .integer(derived.threads.empty() || derived.is_imported() ? std::nullopt
                                                                : std::optional(derived.threads.front().id));
  write_measurement(json, derived, {"cpu", ColumnType::integer});
  write_threads(json, shown, with_variables);
  if (with_variables) json.key("variables_note").text(variables_note(shown));
  json.key("modules").objects(derived.modules, [&](const ModuleIdentity& module) {
    json.key("name").text(module.name);
    json.key("build_id").text(module.build_id);
    json.key("version").text(module.version);
    json.key("path").text(module.path);
    json.key("found").boolean(module.found != SymbolLevel::missing);
  });
  json.key("measurements").object([&] {
    for (const MeasurementColumn& column : measurement_columns()) write_measurement(json, derived, column);
  });
  json.key("stack_words").objects(derived.stack_picture, [&](const StackWord& word) {
    json.key("address").address(word.address);
    json.key("value").address(word.value);
    json.key("points_to").text(word.points_to);
    json.key("remark").text(word.remark);
  });
}

}  // namespace inquest
