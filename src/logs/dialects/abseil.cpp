// Abseil's failure signal handler. The column before the name is the frame's size.
//
//   *** SIGSEGV received at time=1633628691 on cpu 1 ***
//   PC: @     0x7f8b75dce8e0  (unknown)  Worker::run()
//       @     0x7f8b75dcf05a         80  main

#include "logs/crash_draft.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  return is_handler_message(line) && contains(line, " received at ") ? std::optional(ThreadHeader{}) : std::nullopt;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  const auto parts = split_handler_line(line);
  if (!parts) return std::nullopt;
  Scanner text(parts->rest);
  const bool has_size = (text.number() || text.skip("(unknown)")) && text.skip_spaces();
  return has_size ? std::optional(parts->frame_named(text.rest())) : std::nullopt;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  // "[a.cc : 19] RAW: Check n > 1 failed: text"
  if (const auto message = field(text, "] RAW: ")) {
    const auto line = cut_last_number(before);
    if (!line || !matches_wildcards("Check * failed: *", *message) || !cut_ending(before, " : ")) return std::nullopt;
    crash.place.file = cut_last(before, "[");
    crash.place.line = static_cast<int>(*line);
    crash.set_cause(mechanisms::assertion, *message);
    crash.check = between(message->substr(0, message->find(" failed: ") + 1), "Check ", ' ');
    return CrashPart::cause;
  }
  const int number = core_signal_named(text.substr(4));
  const auto time = number_after(text, " received at time=");
  if (number == 0 || !time) return std::nullopt;
  crash.set_signal(number);
  if (is_plausible_time(*time)) crash.time = {*time};
  crash.cpu = number_after(text, " on cpu ");
  crash.is_printed_by_handler = true;
  return CrashPart::signal;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  const auto parts = split_handler_line(line);
  if (parts && parts->is_pc) crash.pc = parts->address;
  return false;
}

}  // namespace

extern const Dialect abseil = {
    .name = "Abseil",
    .family = signal_handler_family,
    .is_self_report = true,
    .initials = "P@*",
    .parse_header = parse_header,
    .ends_stack = is_handler_message,
    .parse_frame = parse_frame,
    .crash_phrases = "*** SIG|] RAW: Check ",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
};

}  // namespace inquest::dialects
