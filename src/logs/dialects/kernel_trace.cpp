// The kernel's own stacks: of a hung task, from sysrq, or in /proc/PID/stack. A frame after "?" is only a stale word on
// the stack, and is left out.
//
//   INFO: task btrfs:2918 blocked for more than 120 seconds.
//   task:btrfs  state:D stack:0  pid:2918  ppid:1
//   Call Trace:
//    [<ffffffff8185e0b5>] schedule+0x35/0x80
//    btrfs_relocate_block_group+0x1ab/0x290 [btrfs]

#include <algorithm>

#include "logs/frame_text.h"

namespace inquest::dialects {
namespace {

std::optional<ThreadHeader> parse_header(std::string_view line) {
  if (Scanner text(line); text.skip("INFO: task ") && contains(line, " for more than ")) {
    std::string_view name = text.rest().substr(0, text.rest().find(" blocked "));
    const auto id = parse_integer(cut_last(name, ":"));
    return id ? std::optional(ThreadHeader{.id = id, .name = name, .activity = Activity::io}) : std::nullopt;
  }
  Scanner text(line);
  if (!text.skip("task:") || !contains(line, " state:") || !text.skip_past(" pid:")) return std::nullopt;
  text.skip_spaces();
  return ThreadHeader{.id = text.number(),
                      .name = trim(line.substr(5, line.find(" state:") - 5)),
                      .activity = contains(line, " state:R")   ? Activity::running
                                  : contains(line, " state:D") ? Activity::io
                                                               : Activity::sleep};
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  if (!contains(line, "/0x")) return std::nullopt;
  Scanner text(line);
  if (text.skip("[<") && !text.skip_past(">] ")) return std::nullopt;
  std::string_view name = text.word();
  ParsedFrame parsed{.frame = {.module = "kernel"}};
  if (!parse_hex(cut_last(name, "/0x")) || !cut_function_offset(name, parsed) || name.empty() ||
      !std::ranges::all_of(name, [](char c) { return is_word_char(c) || c == '.'; }))
    return std::nullopt;
  parsed.frame.function = name;
  if (text.skip(" [")) parsed.frame.module = text.take_while(is_word_char);
  return parsed;
}

std::optional<Marker> parse_marker(std::string_view line) {
  if (line == "Call Trace:" || line == "Call trace:") return Marker{Marker::Kind::frame_heading};
  Scanner text(line);
  if (text.skip("[<")) text.skip_past(">] ");
  const bool is_stale = text.skip("? ") && parse_frame(text.rest());
  return is_stale || line.starts_with("RIP: 00") ? std::optional(Marker{Marker::Kind::ignored}) : std::nullopt;
}

bool ends_stack(std::string_view line) {
  return line == "</TASK>";
}

}  // namespace

extern const Dialect kernel_trace = {
    .name = "the kernel",
    .is_self_report = true,
    .parse_header = parse_header,
    .parse_marker = parse_marker,
    .ends_stack = ends_stack,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects
