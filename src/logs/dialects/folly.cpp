// folly's fatal signal handler.
//
//   *** Signal 11 (SIGSEGV) (0x0) received by PID 35 (pthread TID 0x7ff999a608c0) (linux TID 35), stack trace: ***
//       @ 0000000000459674 main

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  if (!is_handler_message(line) || !contains(line, " received ")) return std::nullopt;
  const auto id = number_after(line, "linux TID ");
  return id ? std::optional(ThreadHeader{id}) : std::nullopt;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  const auto parts = split_handler_line(line);
  return parts && !parts->has_hex_prefix ? std::optional(parts->frame_named(parts->rest)) : std::nullopt;
}

/// With debug information, the source position is on a line of its own, and an inlined caller's starts with "->".
bool extend_frame(std::string_view line, ParsedFrame& last) {
  if (line.starts_with("-> ")) return true;
  return !contains(line, " ") && last.frame.line == 0 && set_position(last.frame, line);
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (const auto expression = field(text, "Assertion failure: ")) {
    // FOLLY_SAFE_CHECK prints its parts on lines of their own.
    if (is_mid_sentence(before) || contains(before, "InnoDB")) return std::nullopt;
    crash.set_cause(mechanisms::assertion, text);
    crash.check = *expression;
    return CrashPart::cause;
  }
  const int number = core_signal_named(text.substr(text.find('(') + 1));
  if (number == 0 || !contains(text, " received by PID ")) return std::nullopt;
  SignalInfo& signal = crash.signal.emplace(SignalInfo{number, signal_code_in(text)});
  signal.sender_pid = number_after(text, "maybe from PID ");
  if (signal.sender_pid) signal.code = contains(text, "tkill") ? signals::sent_by_tkill : signals::sent_by_kill;
  if (!signal.sender_pid) signal.address = hex_after(text, ") (0x");
  crash.pid = number_after(text, " by PID ");
  crash.thread = number_after(text, "linux TID ");
  crash.thread_pointer = hex_after(text, "pthread TID ");
  crash.is_printed_by_handler = true;
  return CrashPart::signal;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  if (crash.check.empty() || crash.signal) return false;
  const auto text = field(line, "Message: "), file = field(line, "File: "), number = field(line, "Line: "),
             function = field(line, "Function: ");
  if (text) crash.message.append(": ").append(*text);
  if (file) crash.place.file = *file;
  if (number) crash.place.line = static_cast<int>(parse_integer(*number).value_or(0));
  if (function) crash.place.function = *function;
  return text || file || number || function;
}

bool finish_crash(CrashDraft& crash) {
  return crash.signal || !crash.place.file.empty();
}

}  // namespace

extern const Dialect folly = {
    .name = "folly",
    .family = signal_handler_family,
    .is_self_report = true,
    .initials = "P@*",
    .parse_header = parse_header,
    .ends_stack = is_handler_message,
    .parse_frame = parse_frame,
    .extend_frame = extend_frame,
    .crash_phrases = "*** Signal |Assertion failure: ",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
    .finish_crash = finish_crash,
};

}  // namespace inquest::dialects
