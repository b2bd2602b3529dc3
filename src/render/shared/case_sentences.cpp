#include "render/shared/case_sentences.h"

#include <algorithm>

#include "base/text.h"

namespace inquest {

std::string signal_line(const Derived& derived) {
  std::string line = !derived.signal.empty()                         ? derived.signal
                     : derived.is_imported() || derived.is_from_text ? "A crash"
                                                                     : "no signal";
  if (!derived.signal_code.empty()) line += " (" + derived.signal_code + ")";
  if (derived.fault_address) line += " at " + hex(*derived.fault_address);
  if (!derived.program.empty()) line += " in " + derived.program;
  if (derived.pid) line += fmt::format(", pid {}", *derived.pid);
  if (const auto cpu = derived.measurements.find("cpu"); cpu != derived.measurements.end()) {
    line += std::visit([](const auto& number) { return fmt::format(", on CPU {}", number); }, cpu->second);
  }
  return line;
}

std::string describe_origin(const Origin& origin) {
  if (!origin.description.empty()) return origin.description;
  const std::string source = origin.kind == origin_kinds::constant ? "a constant"
                             : origin.name.empty()                 ? origin.expression
                             : origin.expression.starts_with(origin.name)
                                 ? fmt::format("`{}`", origin.expression)
                                 : fmt::format("`{}` (`{}`)", origin.expression, origin.name);
  const std::string line = origin.line > 0 ? fmt::format(" ({}:{})", base_name(origin.file), origin.line) : "";
  return fmt::format("The bad value came from {}{}{}.", source,
                     origin.function.empty() ? "" : fmt::format(", in `{}`", origin.function), line);
}

std::string variables_note(const Case& shown) {
  const Derived& derived = shown.derived;
  const std::vector<Frame>& frames = derived.crashing_frames();
  if (!derived.frames_with_variables) {
    if (shown.observed.process.architecture == nullptr) return "The case has no dump, so it has no variables.";
    if (shown.observed.memory.empty()) return "The case was stored without memory, so it has no variables.";
    return "The variables were not read when this case was stored; `inquest rediagnose` reads them.";
  }
  if (*derived.frames_with_variables < frames.size())
    return fmt::format("From frame #{} on, the variables are left out, as the stack has too many.",
                       *derived.frames_with_variables);
  const bool has_none = std::ranges::all_of(frames, [](const Frame& frame) { return frame.variables.empty(); });
  return has_none ? "No variables were found. They need the program's DWARF; give it with --symbols or --debuginfod."
                  : "";
}

}  // namespace inquest
