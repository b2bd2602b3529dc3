// Dr. Watson. The columns are the frame pointer, the return address and four arguments.
//
//   State Dump for Thread Id 0x1a4
//   0019ff10 77e89b01 00000000 00000001 00000002 00000003 ntdll!Wait

#include "logs/frame_text.h"
#include "logs/windows_frame.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  Scanner text(line);
  if (!text.skip("State Dump for Thread Id ")) return std::nullopt;
  return ThreadHeader{text.rest().starts_with("0x") ? take_thread_id(text) : std::nullopt};
}

std::optional<Marker> parse_marker(std::string_view line) {
  return new_listing_at(line, {"Application exception occurred"});
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  auto frame = parse_windows_frame(line);
  if (!frame || frame->columns < 6) return std::nullopt;
  // A frame's address comes from the line above it.
  frame->parsed.frame.address.reset();
  frame->parsed.caller_address = frame->return_address;
  return std::move(frame->parsed);
}

}  // namespace

extern const Dialect dr_watson = {
    .name = "Dr. Watson",
    .initials = "AS",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects
