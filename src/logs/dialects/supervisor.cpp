// What a parent process says of a child that a signal killed. It is often all that an abort leaves.
//
//   app.service: Main process exited, code=dumped, status=6/ABRT
//   run.sh: line 3:  4711 Segmentation fault      (core dumped) ./app --port 80
//   server process (PID 4711) was terminated by signal 11: Segmentation fault
//   worker process 4711 exited on signal 11 (core dumped)

#include <algorithm>

#include "logs/crash_draft.h"
#include "logs/line_prefix.h"

namespace inquest::dialects {
namespace {

int read_systemd(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (!contains(text, "code=killed") && !contains(text, "code=dumped")) return 0;
  const std::string_view unit = cut_last_word(before);
  crash.program = unit.substr(0, std::min(unit.find('@'), unit.rfind('.')));
  crash.is_program_guessed = true;
  return core_signal_numbered(number_after(text, "status="));
}

/// An interactive shell prints only the signal's description.
int read_shell(std::string_view& before, std::string_view text, CrashDraft& crash) {
  constexpr std::size_t column_width = 24;
  std::string_view rest = before;
  const auto pid = parse_integer(cut_last_word(rest));
  const bool has_pid = pid && trim(rest).ends_with(':') && (contains(text, "  ") || contains(text, "(core dumped)"));
  if (has_pid) {
    crash.pid = pid;
    Scanner command(text.substr(std::min(text.size(), column_width)));
    command.skip_past("(core dumped)");
    command.skip_spaces();
    if (const std::string_view word = command.word(); word.find_first_of("=$\"'") == std::string_view::npos)
      crash.program = word;
    crash.is_program_guessed = true;
    cut_last_word(before);
    // "SCRIPT: line N:"
    if (const std::size_t line = before.rfind(": line "); line != std::string_view::npos)
      before = before.substr(0, line);
    cut_last_word(before);
  }
  const bool is_whole =
      text == "Segmentation fault" || (text.ends_with(" (core dumped)") && std::ranges::count(text, ' ') <= 4);
  const std::string_view prefix = before.substr(logger_prefix_size(before));
  return has_pid || (is_whole && trim(prefix).empty()) ? core_signal_named(text) : 0;
}

int read_parent(std::string_view& before, std::string_view text, CrashDraft& crash) {
  crash.pid = number_after(before, contains(before, "PID ") ? "PID " : "process ");
  if (!crash.pid) return 0;
  // mpirun gives 0.
  if (crash.pid == 0) crash.pid.reset();
  if (const auto rank = number_after(before, "process rank ")) crash.labels["rank"] = std::to_string(*rank);
  before = before.substr(0, logger_prefix_size(before));
  return core_signal_numbered(number_after(text, "signal "));
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  const int number = text.starts_with(':')   ? read_systemd(before, text, crash)
                     : text.starts_with(' ') ? read_parent(before, text, crash)
                                             : read_shell(before, text, crash);
  if (number == 0 || number == signals::quit) return std::nullopt;
  crash.set_signal(number);
  crash.is_complete = true;
  return CrashPart::observation;
}

}  // namespace

extern const Dialect supervisor = {
    .name = "a parent process",
    .crash_phrases =
        ": Main process exited, | was terminated by signal | exited on signal |Segmentation fault|Aborted  |Aborted "
        "(core|"
        "Bus error|Floating point exception|Illegal instruction|Trace/breakpoint trap",
    .parse_headline = parse_headline,
};

}  // namespace inquest::dialects
