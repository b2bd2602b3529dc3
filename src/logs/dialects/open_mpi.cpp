// Open MPI's signal handler. Each line starts with "[host:pid]".
//
//   *** Process received signal ***
//   Signal: Segmentation fault (11)
//   [ 1] ./tide(_Z9push_haloPdi+0x2f)[0x55581581c588]

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

constexpr std::string_view first_line = "*** Process received signal ***", last_line = "*** End of error message ***";

std::optional<ThreadHeader> parse_header(std::string_view line) {
  return line == first_line ? std::optional(ThreadHeader{}) : std::nullopt;
}

bool ends_stack(std::string_view line) {
  return line == last_line;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner text(line);
  if (!text.skip("[")) return std::nullopt;
  const bool is_padded = text.skip(" ");
  const auto number = text.number();
  auto parsed = number && text.skip("] ") ? parse_glibc_frame(text.rest()) : std::nullopt;
  if (!parsed) return std::nullopt;
  parsed->number = number;
  // "[12] " could also be a rank's prefix.
  parsed->needs_open_stack = !is_padded;
  return parsed;
}

std::optional<CrashPart> parse_headline(std::string_view& /*before*/, std::string_view text, CrashDraft& crash) {
  crash.is_printed_by_handler = true;
  crash.needs_stack = true;
  return text == first_line ? std::optional(CrashPart::signal) : std::nullopt;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  if (const int number = core_signal_named(field(line, "Signal:").value_or(""))) {
    crash.set_signal(number);
    crash.needs_stack = false;
    crash.pid = crash.writer_pid;
  }
  if (!crash.signal) return false;
  if (line.starts_with("Signal code:")) {
    crash.signal->code = contains(line, "(128)")  ? signals::sent_by_kernel
                         : contains(line, "(0)")  ? signals::sent_by_kill
                         : contains(line, "(-6)") ? signals::sent_by_tkill
                                                  : signal_code_in(line);
  }
  if (line.starts_with("Failing at address:") && !crash.signal->was_sent())
    crash.signal->address = hex_after(line, ":");
  crash.is_complete = line == last_line;
  return line.starts_with("Signal") || line.starts_with("Failing at");
}

}  // namespace

extern const Dialect open_mpi = {
    .name = "Open MPI",
    .family = glibc_family,
    .is_self_report = true,
    .initials = "*[",
    .parse_header = parse_header,
    .ends_stack = ends_stack,
    .parse_frame = parse_frame,
    .crash_phrases = first_line,
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
