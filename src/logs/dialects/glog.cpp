// glog's failure signal handler, and its failed CHECKs, which have no header.
//
//   *** SIGSEGV (@0x0) received by PID 17711 (TID 0x7f893090a6f0) from PID 0; stack trace: ***
//   PC: @           0x412eb1 Sink::send()
//       @           0x412eb1 Sink::send()

#include "logs/frame_text.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  return is_handler_message(line) && contains(line, " received ") ? std::optional(ThreadHeader{}) : std::nullopt;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  const auto parts = split_handler_line(line);
  return parts && parts->has_hex_prefix ? std::optional(parts->frame_named(parts->rest)) : std::nullopt;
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
};

}  // namespace inquest::dialects
