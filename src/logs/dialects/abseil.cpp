// Abseil's failure signal handler. The column before the name is the frame's size.
//
//   *** SIGSEGV received at time=1633628691 on cpu 1 ***
//   PC: @     0x7f8b75dce8e0  (unknown)  Worker::run()
//       @     0x7f8b75dcf05a         80  main

#include "logs/frame_text.h"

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

}  // namespace

extern const Dialect abseil = {
    .name = "Abseil",
    .family = signal_handler_family,
    .is_self_report = true,
    .initials = "P@*",
    .parse_header = parse_header,
    .ends_stack = is_handler_message,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects
