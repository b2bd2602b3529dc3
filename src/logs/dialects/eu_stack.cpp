// eu-stack, from elfutils. The module and the position are optional.
//
//   TID 7:
//   #0  0x00007f0000001234 poll - /lib/libc.so.6   poll.c:29:10

#include "logs/frame_text.h"
#include "logs/symbol_name.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  Scanner text(line);
  const auto id = text.skip("TID ") ? text.number() : std::nullopt;
  return id && text.skip(":") ? std::optional(ThreadHeader{id}) : std::nullopt;
}

std::optional<Marker> parse_marker(std::string_view line) {
  Scanner text(line);
  return text.skip("PID ") && text.number() && text.skip(" - ") ? std::optional(Marker{Marker::Kind::new_listing})
                                                                : std::nullopt;
}

/// This is the loosest form of all, so `parse_frame` must check the name.
bool claims_numbered(const NumberedLine& line) {
  return line.has_address() && !line.has_frame_word;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner start(line);
  ParsedFrame parsed{.frame = {.address = start.address()}};
  Frame& frame = parsed.frame;
  if (!frame.address || (!start.done() && !start.skip_spaces())) return std::nullopt;
  // With -a, eu-stack marks return addresses.
  if (start.skip("- 1 ")) start.skip_spaces();
  std::string_view text = start.rest();
  const std::string_view last_word = text.substr(text.rfind(' ') + 1);
  if (!contains(last_word, "::") && set_position(frame, last_word))
    text = trim(text.substr(0, text.size() - last_word.size()));
  // MySQL has "name at file:line".
  if (!frame.file.empty() && text.ends_with(" at")) text.remove_suffix(3);
  if (text.starts_with("- ")) {
    frame.module = base_name(text.substr(2));
    text = {};
  } else {
    frame.module = base_name(cut_last(text, " - "));
  }
  if (!could_be_symbol_name(text)) return std::nullopt;
  set_function(frame, text);
  parsed.may_continue = frame.line <= 0;
  return parsed;
}

/// With -s, the position is on a line of its own.
bool continues_frame(std::string_view /*frame*/, std::string_view line) {
  Frame unused;
  return line.starts_with("    ") && !contains(trim(line), " ") && set_position(unused, trim(line));
}

}  // namespace

extern const Dialect eu_stack = {
    .name = "eu-stack",
    .family = debugger_family,
    .initials = "PT",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .claims_numbered = claims_numbered,
    .parse_frame = parse_frame,
    .continues_frame = continues_frame,
};

}  // namespace inquest::dialects
