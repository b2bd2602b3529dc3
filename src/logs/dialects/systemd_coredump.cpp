// systemd-coredump, in the journal or through coredumpctl.
//
//   Stack trace of thread 7:
//   #0  0x00007f0000001234 raise (libc.so.6 + 0x3c)

#include "logs/crash_draft.h"
#include "logs/symbol_name.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  Scanner text(line);
  return text.skip("Stack trace of thread ") ? std::optional(ThreadHeader{text.number()}) : std::nullopt;
}

std::optional<Marker> parse_marker(std::string_view line) {
  return new_listing_at(line, {"Message: Process "});
}

bool claims_numbered(const NumberedLine& line) {
  std::string_view name = line.after_address();
  if (!line.has_address() || line.has_frame_word) return false;
  const std::string_view module = cut_last(name, " (");
  if (module.empty() || contains(line.after_address(), " - ")) return false;
  if (contains(module, " + 0x")) return true;
  // Old versions print no offset, and the pager ends a truncated line with ">".
  return name.find_first_of("<(") == std::string_view::npos && module.find_first_of("()>") == module.size() - 1;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner start(line);
  ParsedFrame parsed{.frame = {.address = start.address()}};
  Frame& frame = parsed.frame;
  if (!frame.address || !start.skip_spaces()) return std::nullopt;
  std::string_view name = start.rest();
  std::string_view module = cut_last(name, " (");
  if (module.empty() || !could_be_symbol_name(name)) return std::nullopt;
  module.remove_suffix(1);
  frame.module_offset = parse_hex(cut_last(module, " + ")).value_or(0);
  if (module != "n/a") set_module(parsed, module);
  set_function(frame, name);
  return parsed;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  // `coredumpctl info` has "Signal: 11 (SEGV)".
  if (Scanner rest(text); rest.skip("Signal: ")) {
    const int number = core_signal_numbered(rest.number());
    if (number == 0 || !rest.skip(" (") || is_mid_sentence(before)) return std::nullopt;
    crash.set_signal(number);
    crash.needs_stack = true;
    crash.patience = 25;
    return CrashPart::preamble;
  }
  // "Process 412 (shelfd) of user 0 dumped core."
  const std::size_t start = before.rfind("Process ");
  if (start == std::string_view::npos || !contains(before.substr(start), ") of user ")) return std::nullopt;
  const std::string_view process = before.substr(start);
  before = before.substr(0, start);
  if (!cut_ending(before, "Message: ")) cut_ending(before, "MESSAGE=");
  crash.pid = number_after(process, "Process ");
  if (crash.program.empty()) crash.program = between(process, " (", ')');
  if (const int number = core_signal_numbered(number_after(text, "with signal "))) crash.set_signal(number);
  crash.patience = 25;
  return crash.pid ? std::optional(CrashPart::signal) : std::nullopt;
}

/// "Module libz.so.1 with build-id 4f1e", or "Module libz.so.1 from deb zlib-1.2.13-1.amd64".
void read_module(std::string_view line, CrashDraft& crash) {
  constexpr std::size_t max_modules = 4000;
  const std::vector<std::string_view> words = split_words(line);
  if (words.size() < 4 || crash.modules.size() == max_modules) return;
  LoggedModule& module = crash.modules.emplace_back(LoggedModule{.path = std::string(words[0])});
  if (words[1] == "with") module.build_id = words[3];
  if (words[1] == "from") module.version = words[3];
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  const auto time = field(line, "Timestamp:"), host = field(line, "Hostname:"), program = field(line, "Executable:"),
             module = field(line, line.starts_with('F') ? "Found module " : "Module ");
  if (time) crash.set_time(*time);
  if (host && !host->empty()) crash.labels["host"] = *host;
  if (program && !program->empty()) crash.program = *program;
  if (module) read_module(*module, crash);
  crash.is_complete = line.starts_with("ELF object binary architecture");
  return time || host || program || module;
}

bool finish_crash(CrashDraft& crash) {
  // The prefix is systemd-coredump's own.
  crash.writer_pid.reset();
  crash.writer_program.clear();
  return true;
}

}  // namespace

extern const Dialect systemd_coredump = {
    .name = "systemd-coredump",
    // `coredumpctl gdb` prints these stacks, and then starts gdb on the same core.
    .is_summary = true,
    .initials = "MS",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .claims_numbered = claims_numbered,
    .parse_frame = parse_frame,
    .crash_phrases = "Signal: | dumped core.| terminated abnormally ",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
    .finish_crash = finish_crash,
};

}  // namespace inquest::dialects
