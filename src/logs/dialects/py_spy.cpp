// `py-spy dump`. With --native, native frames stand among the Python ones.
//
//   Process 700: python fit.py
//   Thread 700 (idle): "MainThread"
//       clock_nanosleep (libc.so.6)
//       run_epoch (fit.py:52)

#include "logs/crash_draft.h"
#include "logs/frame_text.h"
#include "logs/symbol_name.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  Scanner text(line);
  const auto id = text.skip("Thread ") ? take_thread_id(text) : std::nullopt;
  const bool is_active = text.skip(" (active");
  if (!id || (!is_active && !text.skip(" (idle")) || !text.skip_past(")")) return std::nullopt;
  return ThreadHeader{
      .id = id, .name = between(text.rest(), "\"", '"'), .activity = is_active ? Activity::running : Activity::unknown};
}

std::optional<Marker> parse_marker(std::string_view line) {
  Scanner text(line);
  if (!text.skip("Process ") || !text.number() || !text.skip(": ")) return std::nullopt;
  return Marker{.kind = Marker::Kind::new_listing, .reason = line.substr(0, line.find(':'))};
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  std::string_view name = line;
  std::string_view place = line.ends_with(')') ? cut_last(name, " (") : "";
  // With --locals, a variable is "name: value".
  if (!cut_ending(place, ")") || name.empty() || contains(name, ": ") || !could_be_symbol_name(name))
    return std::nullopt;
  ParsedFrame parsed{.frame = {.address = Scanner(name).address()}};
  Frame& frame = parsed.frame;
  const bool has_line = set_position(frame, place);
  if (!has_line && contains(place, " ")) return std::nullopt;
  if (!has_line) set_module(parsed, place);
  if (frame.file.ends_with(".py") || frame.file.starts_with('<') || (has_line && !contains(base_name(frame.file), ".")))
    frame.language = Language::python;
  // An offset keeps a native frame without an address from being taken for an inlined one.
  if (frame.language == Language::native) parsed.offset = "?";
  set_function(frame, name);
  return parsed;
}

}  // namespace

extern const Dialect py_spy = {
    .name = "py-spy",
    .initials = "PT",
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects
