// folly's fatal signal handler.
//
//   *** Signal 11 (SIGSEGV) (0x0) received by PID 35 (pthread TID 0x7ff999a608c0) (linux TID 35), stack trace: ***
//       @ 0000000000459674 main

#include "logs/frame_text.h"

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

}  // namespace

extern const Dialect folly = {
    .name = "folly",
    .family = signal_handler_family,
    .is_self_report = true,
    .initials = "P@*",
    .parse_header = parse_header,
    .ends_stack = is_handler_message,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects
