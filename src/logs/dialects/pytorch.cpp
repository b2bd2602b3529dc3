// The C++ trace of a PyTorch exception.
//
//   frame #0: c10::Error::Error() + 0x42 (0x7f1000 in /lib/libc10.so)

#include "logs/frame_text.h"

namespace inquest::dialects {
namespace {

bool claims_numbered(const NumberedLine& line) {
  return line.has_frame_word && !line.has_address();
}

std::optional<ParsedFrame> parse_frame(std::string_view text) {
  Scanner place(cut_last(text, " (0x"));
  Frame frame{.address = parse_hex(place.hex_digits())};
  if (!frame.address || !place.skip(" in ")) return std::nullopt;
  frame.module = base_name(place.rest().substr(0, place.rest().rfind(')')));
  cut_last(text, " + 0x");
  set_function(frame, text);
  return ParsedFrame{std::move(frame)};
}

}  // namespace

extern const Dialect pytorch = {
    .name = "PyTorch",
    .family = debugger_family,
    .is_self_report = true,
    .claims_numbered = claims_numbered,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects
