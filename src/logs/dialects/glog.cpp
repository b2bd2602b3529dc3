// glog's failure signal handler, and its failed CHECKs, which have no header.
//
//   *** SIGSEGV (@0x0) received by PID 17711 (TID 0x7f893090a6f0) from PID 0; stack trace: ***
//   PC: @           0x412eb1 Sink::send()
//       @           0x412eb1 Sink::send()

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  return is_handler_message(line) && contains(line, " received ") ? std::optional(ThreadHeader{}) : std::nullopt;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  const auto parts = split_handler_line(line);
  return parts && parts->has_hex_prefix ? std::optional(parts->frame_named(parts->rest)) : std::nullopt;
}

/// "F0301 10:00:00.000000 77 a.cc:12] text", which Abseil, folly and klog write too.
std::optional<CrashPart> parse_fatal_line(std::string_view line, CrashDraft& crash) {
  Scanner text(line.substr(1));
  const std::size_t date_size = text.digits().size();
  if ((date_size != 4 && date_size != 8) || !text.skip(" ") || !matches_wildcards("*:*:*.*", text.word()) ||
      !text.skip_spaces() || text.word().empty() || !text.skip_spaces())
    return std::nullopt;
  std::string_view position = text.word();
  if (!cut_ending(position, "]") || !crash.set_place(position)) return std::nullopt;
  crash.set_cause(mechanisms::assertion, text.rest());
  crash.check = constant_start(field(crash.message, "Check failed: ").value_or(crash.message));
  return CrashPart::cause;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (text.starts_with('F')) return is_mid_sentence(before) ? std::nullopt : parse_fatal_line(text, crash);
  if (const auto time = number_after(text, "*** Aborted at ")) {
    if (is_plausible_time(*time)) crash.time = {*time};
    return CrashPart::preamble;
  }
  // "*** SIGSEGV (@0x0) received by PID 17711 (TID 0x7f893090a6f0 LWP 17712) from PID 0; stack trace: ***"
  const int number = text.starts_with("*** SIG") ? core_signal_named(text.substr(4)) : 0;
  if (number == 0 || !contains(text, " received by PID ")) return std::nullopt;
  crash.pid = number_after(text, " by PID ");
  crash.thread = number_after(text, "LWP ");
  crash.thread_pointer = hex_after(text, "(TID ");
  // glog prints one union both as an address and as a sender. A sender's form is a user id and then a pid.
  const auto address = hex_after(text, "(@");
  const auto sender = number_after(text, " from PID ");
  SignalInfo& signal = crash.signal.emplace(SignalInfo{number});
  if (number != signals::abort) signal.address = address;
  if (number == signals::abort && sender) signal.sender_pid = sender;
  crash.is_printed_by_handler = true;
  return CrashPart::signal;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  const auto parts = split_handler_line(line);
  if (parts && parts->is_pc && parts->address != 0) crash.pc = parts->address;
  return line.starts_with("*** Check failure stack trace");
}

}  // namespace

extern const Dialect glog = {
    .name = "glog",
    .family = signal_handler_family,
    .is_self_report = true,
    .initials = "P@*",
    .parse_header = parse_header,
    .ends_stack = is_handler_message,
    .parse_frame = parse_frame,
    .crash_phrases = "F#### |F######## |*** Aborted at |*** SIG",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
