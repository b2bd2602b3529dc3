// PostgreSQL's last words. The frames after a failed assertion are those of backtrace_symbols.
//
//   2026-03-01 10:00:00.893 UTC [31042] PANIC:  could not open file "global/pg_control": Permission denied
//   TRAP: failed Assert("n > 0"), File: "heapam.c", Line: 12, PID: 31042

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  crash.program = "postgres";
  if (const auto message = field(text, "PANIC:  ")) {
    crash.set_cause(says_out_of_memory(*message) ? mechanisms::out_of_memory : mechanisms::abort, *message);
    crash.check = constant_start(*message);
    // log_line_prefix has the pid in brackets by default.
    if (const std::size_t open = before.rfind(" ["); open != std::string_view::npos)
      crash.pid = number_after(before.substr(open), "[");
    return CrashPart::cause;
  }
  const std::size_t file = text.find("File: \"");
  if (file == std::string_view::npos) return std::nullopt;
  crash.set_cause(mechanisms::assertion, text.substr(0, text.find(", PID: ")));
  crash.check = between(text.substr(0, file), "(\"", '"');
  crash.place.file = between(text.substr(file), "\"", '"');
  crash.place.line = static_cast<int>(number_after(text, "Line: ").value_or(0));
  crash.pid = number_after(text, "PID: ");
  return CrashPart::cause;
}

/// With log_error_verbosity = verbose: "LOCATION:  update_controlfile, controldata_utils.c:188".
bool read_detail(std::string_view line, CrashDraft& crash) {
  Scanner text(line);
  if (!text.skip_past("LOCATION:  ") || !crash.place.file.empty()) return false;
  std::string_view function = text.rest();
  if (crash.set_place(cut_last(function, ", "))) crash.place.function = function;
  return true;
}

}  // namespace

extern const Dialect postgres = {
    .name = "PostgreSQL",
    .crash_phrases = "PANIC:  |TRAP: failed Assert(|TRAP: FailedAssertion(",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
