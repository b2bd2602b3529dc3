// Node's native and JavaScript stacks, and the stacks of its exceptions.
//
//   FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory
//    1: 0xb78db3 node::OOMErrorHandler(char const*, v8::OOMDetails const&) [/usr/bin/node]
//   2: runScript (node:internal/process/execution:101:62)
//       at Server.listen (/srv/app.js:12:9)

#include <algorithm>

#include "logs/crash_draft.h"
#include "logs/symbol_name.h"

namespace inquest::dialects {
namespace {

constexpr std::string_view native_heading = "----- Native stack trace -----";

std::optional<Marker> parse_marker(std::string_view line) {
  const bool is_heading = line == native_heading || line == "----- JavaScript stack trace -----";
  return is_heading ? std::optional(Marker{Marker::Kind::frame_heading}) : std::nullopt;
}

/// "name (file:line:column)" or "file:line:column".
bool read_script_frame(std::string_view text, Frame& frame) {
  const std::size_t open = text.ends_with(')') ? text.find(" (") : std::string_view::npos;
  const std::string_view position =
      open == std::string_view::npos ? text : text.substr(open + 2, text.size() - open - 3);
  frame.language = Language::javascript;
  frame.function = open == std::string_view::npos ? "<anonymous>" : text.substr(0, open);
  if (position == "<anonymous>" || position == "native" || position.starts_with("index ")) return true;
  return !contains(position, " ") && std::ranges::count(position, ':') >= 2 && set_position(frame, position) &&
         std::ranges::any_of(frame.file, is_letter) && std::ranges::count(frame.function, ' ') <= 3;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner text(line);
  ParsedFrame parsed;
  if (text.skip("at ")) {
    // Rust's positions start in the same way.
    const bool is_frame = read_script_frame(text.rest(), parsed.frame) && !parsed.frame.file.ends_with(".rs");
    parsed.needs_open_stack = !contains(parsed.frame.file, "js") && !parsed.frame.file.starts_with("node:") &&
                              !parsed.frame.file.ends_with(".ts");
    return is_frame ? std::optional(parsed) : std::nullopt;
  }
  parsed.number = text.number();
  if (!parsed.number || !text.skip(": ")) return std::nullopt;
  parsed.frame.address = text.address();
  std::string_view name = trim(text.rest());
  parsed.needs_open_stack = !parsed.frame.address || !name.ends_with(']');
  if (!parsed.frame.address) return read_script_frame(name, parsed.frame) ? std::optional(parsed) : std::nullopt;
  if (name.ends_with(']')) {
    const std::string_view path = cut_last(name, "[");
    set_module(parsed, path.substr(0, path.size() - 1));
  }
  if (!could_be_symbol_name(name)) return std::nullopt;
  set_function(parsed.frame, name);
  return parsed;
}

std::optional<CrashPart> parse_headline(std::string_view& before, std::string_view text, CrashDraft& crash) {
  if (is_mid_sentence(before)) return std::nullopt;
  crash.program = "node";
  const bool is_out_of_memory = contains(text, "out of memory") && contains(text, "Allocation failed");
  crash.needs_stack = !is_out_of_memory;
  crash.has_site = false;
  crash.set_cause(is_out_of_memory ? mechanisms::out_of_memory : mechanisms::abort, text == native_heading ? "" : text);
  return CrashPart::cause;
}

bool read_detail(std::string_view line, CrashDraft& crash) {
  return line == native_heading && !crash.has_stack;
}

bool finish_crash(CrashDraft& crash) {
  return !crash.needs_stack || crash.stacks.front().dialect->parse_frame == parse_frame;
}

}  // namespace

extern const Dialect node = {
    .name = "Node",
    .is_self_report = true,
    .initials = "-a0123456789",
    .parse_marker = parse_marker,
    .parse_frame = parse_frame,
    .crash_phrases = "FATAL ERROR: |----- Native stack trace -----",
    .parse_headline = parse_headline,
    .read_detail = read_detail,
    .finish_crash = finish_crash,
};

}  // namespace inquest::dialects
