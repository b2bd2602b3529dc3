// The crash reports of macOS and iOS.
//
//   Thread 0 Crashed:: main
//   1   app  0x0000000100001000 main + 4 (a.c:3)

#include <algorithm>

#include <utility>
#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  Scanner text(line);
  auto number = text.skip("Thread ") ? text.number() : std::nullopt;
  if (number && text.skip(".")) number = text.number();
  text.skip_spaces();
  const bool is_crashing = text.skip("Crashed");
  if (!number || !text.skip(":") || !(text.done() || text.skip(":"))) return std::nullopt;
  return ThreadHeader{.id = number, .name = trim(text.rest()), .is_crashing = is_crashing};
}

std::optional<Marker> parse_marker(std::string_view line) {
  return new_listing_at(line, {"Incident Identifier:", "Process:  ", "Binary Images:"});
}

/// "Thread 1 name:" and "Thread 0 crashed with ..." are not headers.
bool ends_stack(std::string_view line) {
  return line.starts_with("Thread ");
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner text(line);
  if (!text.number() || !text.skip_spaces()) return std::nullopt;
  const std::string_view rest = text.rest();
  const std::size_t module_end = std::min(rest.find(" 0x"), rest.find("\t0x"));
  if (module_end == std::string_view::npos) return std::nullopt;
  text = Scanner(rest.substr(module_end + 1));
  Frame frame{.address = text.address(), .module = std::string(trim(rest.substr(0, module_end)))};
  if (!frame.address) return std::nullopt;
  std::string_view name = trim(text.rest());
  if (std::string_view before = name; name.ends_with(')')) {
    const std::string_view position = cut_last(before, " (");
    if (set_position(frame, position.substr(0, position.size() - 1))) name = before;
  }
  const auto offset = parse_integer(cut_last(name, " + "));
  // Without symbols, the module's load address stands in place of the name.
  if (name.starts_with("0x")) frame.module_offset = offset.value_or(0);
  set_function(frame, name);
  return ParsedFrame{std::move(frame)};
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (is_mid_sentence(before)) return std::nullopt;
  crash.patience = 80;
  if (auto process = field(text, "Process:  ")) {
    crash.pid = number_after(*process, " [");
    crash.program = trim(process->substr(0, process->rfind(" [")));
    return crash.pid ? std::optional(CrashPart::preamble) : std::nullopt;
  }
  // "Exception Type:  EXC_BAD_ACCESS (SIGSEGV)"
  const auto type = field(text, "Exception Type:");
  if (!type || (!type->starts_with("EXC_") && !type->starts_with("SIG"))) return std::nullopt;
  const int number = core_signal_named(type->substr(type->find('(') + 1));
  // macOS reports some forbidden accesses as SIGBUS, which means something else on Linux.
  if (number != 0) crash.set_signal(number == signals::bus ? signals::segv : number);
  if (number == 0) crash.set_cause(mechanisms::external_signal, *type);
  return CrashPart::signal;
}

/// "0x1017ff000 - 0x101885fff +com.acme.app (1.0) <7B639009-221F> /Applications/App.app/Contents/MacOS/App"
bool read_image(std::string_view line, CrashDraft& crash) {
  constexpr std::size_t max_modules = 4000;
  Scanner text(line);
  const auto start = text.address();
  if (!start || !text.skip_spaces() || !text.skip("-") || !text.skip_spaces() || !text.address()) return false;
  std::string id = to_lower(between(line, "<", '>'));
  std::erase(id, '-');
  if (text.skip_past("> ") && crash.modules.size() < max_modules)
    crash.modules.push_back({.path = std::string(trim(text.rest())), .build_id = std::move(id)});
  return true;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  if (std::exchange(crash.section, "") == "message" && crash.message.empty() && line != "abort() called")
    crash.message = line;
  if (line.starts_with("Application Specific Information")) crash.section = "message";
  if (const auto time = field(line, "Date/Time:")) crash.set_time(*time);
  if (const auto version = field(line, "Version:")) crash.set_version(*version);
  if (const auto system = field(line, "OS Version:")) crash.labels["system"] = *system;
  if (line.starts_with("Exception ") && contains(line, " at 0x") && crash.signal)
    crash.signal->address = hex_after(line, " at ");
  return read_image(line, crash);
}

}  // namespace

extern const Dialect macos = {
    .name = "macOS",
    .initials = "BIPT",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .ends_stack = ends_stack,
    .parse_frame = parse_frame,
    .crash_phrases = "Exception Type:|Process:  |bug_type|usedImages",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
