#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "model/case.h"
#include "signature/sighting.h"

namespace inquest::packed {

// The stored name of each field. The encoder and the decoder both use these lists.
/// For a field that was added after format 1. Leaving out its default keeps the bytes of older cases as they were.
template <typename Io, typename T>
void unless_default(Io& io, std::string_view name, T& value) {
  constexpr bool is_encoder = requires { Io::encodes; };
  if (!is_encoder || value != T{}) io(name, value);
}

void fields(auto& io, SignalInfo& v) {
  io("number", v.number)("code", v.code)("address", v.address)("sender_pid", v.sender_pid)("sender_uid", v.sender_uid);
}
void fields(auto& io, Thread& v) {
  io("id", v.id)("inner_id", v.inner_id)("name", v.name)("registers", v.registers)("blocked", v.blocked_signals);
}
void fields(auto& io, Mapping& v) {
  io("start", v.start)("end", v.end)("permissions", v.permissions)("path", v.path)("offset", v.file_offset);
}
void fields(auto& io, Module& v) {
  io("start", v.start)("end", v.end)("path", v.path)("build_id", v.build_id)("version", v.package_version);
  io("program", v.is_program)("in_memory", v.in_memory)("debug_id", v.debug_id)("debug_file", v.debug_file);
  io("code_id", v.code_id);
}
void fields(auto& io, SystemException& v) {
  io("name", v.name)("detail", v.detail)("code", v.code)("parameters", v.parameters)("message", v.message);
}
void fields(auto& io, MemoryBlock& v) {
  io("start", v.start)("bytes", v.bytes);
}
void fields(auto& io, Observed& v) {
  Process& p = v.process;
  io("architecture", p.architecture)("pid", p.pid)("command", p.command)("signal", p.signal)("threads", p.threads);
  io("mappings", p.mappings)("modules", p.modules)("auxv", p.auxiliary)("warnings", p.warnings)("memory", v.memory);
  io("system", p.system)("exception", p.exception)("all_mappings", p.mappings_are_complete);
  io("started_as", p.started_as)("command_line", p.command_line)("vector_registers", p.vector_registers);
  unless_default(io, "minidump", p.is_from_minidump);
  unless_default(io, "truncated_at", p.truncated_at);
}
void fields(auto& io, Variable& v) {
  io("name", v.name)("type", v.type)("value", v.value)("points_to", v.points_to);
  unless_default(io, "argument", v.is_argument);
}

void fields(auto& io, Frame& v) {
  io("address", v.address)("module", v.module)("offset", v.module_offset)("function", v.function);
  io("aliases", v.aliases)("file", v.file)("line", v.line)("inlined", v.inlined)("trust", v.trust);
  io("variables", v.variables);
  unless_default(io, "language", v.language);
  unless_default(io, "static_libc", v.in_static_libc);
  unless_default(io, "logged", v.is_from_log);
}
void fields(auto& io, ThreadStack& v) {
  io("id", v.id)("name", v.name)("frames", v.frames)("incomplete", v.incomplete);
}
void fields(auto& io, ModuleIdentity& v) {
  io("name", v.name)("version", v.version)("build_id", v.build_id)("path", v.path)("found", v.found);
}
void fields(auto& io, StackWord& v) {
  io("address", v.address)("value", v.value)("points_to", v.points_to)("remark", v.remark);
}
void fields(auto& io, ClusterName& v) {
  io("id", v.id)("mechanism", v.mechanism)("site", v.site);
}

void fields(auto& io, Origin& v) {
  io("kind", v.kind)("name", v.name)("expression", v.expression)("function", v.function)("file", v.file);
  io("line", v.line)("description", v.description);
  unless_default(io, "from_runtime", v.is_from_runtime);
}

void fields(auto& io, TextAccount& v) {
  io("reporters", v.reporters)("latest_time", v.latest_time)("writer_pid", v.writer_pid)("thread_pointer",
                                                                                         v.thread_pointer);
  io("first_line", v.first_line)("last_line", v.last_line)("stamped_lines", v.stamped_lines)("outline", v.outline);
  unless_default(io, "from_outside", v.is_seen_from_outside);
  unless_default(io, "repeated", v.is_printed_repeatedly);
  unless_default(io, "survivable", v.may_have_survived);
  unless_default(io, "program_guessed", v.is_program_guessed);
  unless_default(io, "local_time", v.is_time_local);
  unless_default(io, "site_from_message", v.has_site_from_message);
}

void fields(auto& io, Sighting& v) {
  io("id", v.id)("holder", v.holder)("account", v.account)("detail", v.detail)("path", v.path)("host", v.host)("time",
                                                                                                               v.time);
  io("exact", v.is_time_exact)("pid", v.pid)("thread", v.thread)("thread_pointer", v.thread_pointer)("program",
                                                                                                     v.program);
  io("signal", v.signal)("mechanism", v.mechanism)("site", v.site)("message", v.message)("stack", v.has_stack)(
      "pages", v.code_pages);
}

void fields(auto& io, Derived& v) {
  io("analyser", v.analyser_version)("program", v.program)("modules", v.modules)("signal", v.signal);
  io("signal_code", v.signal_code)("fault_address", v.fault_address)("sender_pid", v.sender_pid);
  io("registers", v.registers)("mechanism", v.mechanism)("confidence", v.confidence)("summary", v.summary);
  io("evidence", v.evidence)("message", v.message)("site", v.site)("site_module", v.site_module);
  io("suspect_module", v.suspect_module)("threads", v.threads)("stack_picture", v.stack_picture);
  io("measurements", v.measurements)("warnings", v.warnings)("architecture", v.architecture);
  io("bug_program", v.identity.program)("bug_code", v.identity.code)("bug_check", v.identity.check);
  io("filed_under", v.filed_under)("origin", v.origin)("pid", v.pid)("frames_with_variables", v.frames_with_variables);
  io("account", v.account);
  unless_default(io, "from_text", v.is_from_text);
}

/// Whether a field of this type is encoded as a map or a list, and so can hold unknown fields.
template <typename T>
constexpr bool is_nested = std::is_class_v<T> && !std::is_same_v<T, std::string>;

/// The position of the encoder or the decoder within a case. Its text is a key of UnknownFields.
class FieldPath {
 public:
  void enter(std::string_view field) { steps_.push_back({field, 0}); }
  void leave() { steps_.pop_back(); }
  /// For a field that is a list.
  void set_index(std::size_t index) {
    if (!steps_.empty()) steps_.back().index = index;
  }

  std::string text() const {
    std::string path;
    for (const Step& step : steps_) path.append(step.field).append("/").append(std::to_string(step.index)) += '/';
    return path;
  }

 private:
  struct Step {
    std::string_view field;
    std::size_t index = 0;
  };

  std::vector<Step> steps_;
};

inline bool has_unknown_fields_under(const UnknownFields& unknown, const std::string& path) {
  const auto first = unknown.lower_bound(path);
  return first != unknown.end() && first->first.starts_with(path);
}

}  // namespace inquest::packed
