#include "logs/unread_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include "base/text.h"
#include "logs/frame_text.h"

namespace inquest {
namespace {

/// "#3 0x7f10", Android's "#03 pc 7f10" or ThreadSanitizer's "#3 ... (module+0x1f)", anywhere in the line.
bool has_numbered_frame(std::string_view line) {
  std::size_t at = line.find('#');
  if (at == std::string_view::npos) return false;
  if (contains(line, "frame #")) return true;
  std::string_view without_module = line;
  const bool ends_with_module = cut_module_offset(without_module).has_value();
  for (; at != std::string_view::npos; at = line.find('#', at + 1)) {
    const auto numbered = split_numbered(line.substr(at));
    if (numbered && (ends_with_module || numbered->has_address() || numbered->text.starts_with("pc "))) return true;
  }
  return false;
}

/// glibc's backtrace_symbols, Ceph and Envoy end each frame with "[0x7f1000]".
bool ends_with_address(std::string_view line) {
  if (!line.ends_with(']')) return false;
  line.remove_suffix(1);
  const std::string_view digits = cut_last(line, "[0x");
  return digits.size() >= 6 && parse_hex(digits);
}

/// The frames of other languages and of the kernel, which are read only under their tools' headers.
bool is_other_frame(std::string_view line) {
  constexpr auto patterns = std::to_array<std::string_view>(
      {"*File \"*\", line *", "*at *(*:*)", "*at *.js:*:*", "*.go:*+0x*", "*+0x*/0x*", "*by 0x*: *", "*at 0x*: * (*)",
       "*(*.py:*)", "#\t0x*", "*: 0x* - *", "*at /*.rs:*:*", "*V  [*+0x*]*", "*C  [*+0x*]*", "*at * in *:line *",
       "*from *.rb:*:in *", "*:*: 0x* in * (*)"});
  return line.size() <= 4096 && line.find_first_of("(\"x/") != std::string_view::npos &&
         std::ranges::any_of(patterns, [&](std::string_view pattern) { return matches_wildcards(pattern, line); });
}

}  // namespace

void UnreadLines::add(std::string_view line) {
  constexpr std::size_t max_quoted_size = 100;
  if (count_++ > 0) return;
  std::size_t size = max_quoted_size;
  // Do not split a UTF-8 character.
  while (size > 0 && size < line.size() && (line[size] & 0xc0) == 0x80) --size;
  first_ = line.substr(0, size);
  if (size < line.size()) first_ += "...";
}

void UnreadLines::add_if_frame_like(std::string_view line) {
  line = trim(line);
  if (has_numbered_frame(line) || ends_with_address(line) || is_other_frame(line)) add(line);
}

std::string UnreadLines::describe() const {
  return fmt::format("{} like a frame, but could not be read in any known format{} '{}'",
                     counted(count_, "line looks", "lines look"), count_ == 1 ? ":" : "; the first is", first_);
}

}  // namespace inquest
