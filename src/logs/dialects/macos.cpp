// The crash reports of macOS and iOS.
//
//   Thread 0 Crashed:: main
//   1   app  0x0000000100001000 main + 4 (a.c:3)

#include <algorithm>

#include "logs/frame_text.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  Scanner text(line);
  auto number = text.skip("Thread ") ? text.number() : std::nullopt;
  if (number && text.skip(".")) number = text.number();
  text.skip_spaces();
  text.skip("Crashed");
  if (!number || !text.skip(":") || !(text.done() || text.skip(":"))) return std::nullopt;
  return ThreadHeader{number, trim(text.rest())};
}

std::optional<Marker> parse_marker(std::string_view line) {
  return new_listing_at(line, {"Incident Identifier:", "Process:  ", "Binary Images:"});
}

/// "Thread 1 name:" and "Thread 0 crashed with ..." are not headers.
bool ends_stack(std::string_view line) {
  return line.starts_with("Thread ");
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner text(line);
  if (!text.number() || !text.skip_spaces()) return std::nullopt;
  const std::string_view rest = text.rest();
  const std::size_t module_end = std::min(rest.find(" 0x"), rest.find("\t0x"));
  if (module_end == std::string_view::npos) return std::nullopt;
  text = Scanner(rest.substr(module_end + 1));
  Frame frame{.address = text.address(), .module = std::string(trim(rest.substr(0, module_end)))};
  if (!frame.address) return std::nullopt;
  std::string_view name = trim(text.rest());
  if (std::string_view before = name; name.ends_with(')')) {
    const std::string_view position = cut_last(before, " (");
    if (set_position(frame, position.substr(0, position.size() - 1))) name = before;
  }
  const auto offset = parse_integer(cut_last(name, " + "));
  // Without symbols, the module's load address stands in place of the name.
  if (name.starts_with("0x")) frame.module_offset = offset.value_or(0);
  set_function(frame, name);
  return ParsedFrame{std::move(frame)};
}

}  // namespace

extern const Dialect macos = {
    .name = "macOS",
    .initials = "BIPT",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .ends_stack = ends_stack,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects
