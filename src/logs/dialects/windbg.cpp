// WinDbg and cdb.
//
//   .  0  Id: 1a4.2b0 Suspend: 1 "main"
//    # ChildEBP RetAddr
//   00 0019ff10 77e89b01 app!run+0x2 [c:\a.cpp @ 12]

#include "logs/frame_text.h"
#include "logs/windows_frame.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  Scanner text(line);
  // "." marks the current thread, and "#" the faulting one.
  if (text.skip(".") || text.skip("#")) text.skip_spaces();
  if (!text.number() || !text.skip_spaces() || !text.skip("Id: ") || text.hex_digits().empty() || !text.skip("."))
    return std::nullopt;
  const auto id = parse_hex(text.hex_digits());
  return ThreadHeader{id ? std::optional(static_cast<ThreadId>(*id)) : std::nullopt, between(line, "\"", '"')};
}

std::optional<Marker> parse_marker(std::string_view line) {
  const bool is_heading = (line.starts_with("Child") || line.starts_with("# Child")) && contains(line, "RetAddr");
  return is_heading ? std::optional(Marker{Marker::Kind::frame_heading}) : std::nullopt;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  auto frame = parse_windows_frame(line);
  // "(Inline)" takes the place of the first column.
  if (!frame || (frame->columns < 2 && !frame->parsed.frame.inlined)) return std::nullopt;
  return std::move(frame->parsed);
}

}  // namespace

extern const Dialect windbg = {
    .name = "WinDbg",
    .initials = "C.#0123456789",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects
