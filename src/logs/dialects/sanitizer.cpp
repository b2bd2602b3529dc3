// The sanitizers of clang and gcc. Each stack of a report (the access, the free, the allocation) counts as one thread.
//
//   #0 0x562de89141ab in read_slot /src/slots.c:12:5                      AddressSanitizer, LeakSanitizer, UBSan
//   #1 0x562de8914330 in _start (/bin/app+0x2c330) (BuildId: 8fef64e5)    without debug information
//   #2 0x562de8914330  (/bin/app+0x2c330)                                 without symbols
//   #0 bump(void*) /src/a.cpp:7:21 (app+0xe6804)                          ThreadSanitizer

#include <algorithm>
#include <array>

#include "logs/frame_text.h"
#include "logs/symbol_name.h"

namespace inquest::dialects {
namespace {

constexpr auto npos = std::string_view::npos;

/// Without debug information, the position is only the name of a source or object file.
bool is_position(std::string_view word) {
  constexpr auto extensions = std::to_array<std::string_view>({".c", ".cc", ".cpp", ".cxx", ".C", ".S", ".o", ".rs"});
  if (word.empty() || word.back() == ',' || word.find_first_of("\"()<>") != npos) return false;
  const std::size_t colon = word.rfind(':');
  return contains(word, "/") || (colon != npos && parse_integer(word.substr(colon + 1))) ||
         std::ranges::any_of(extensions, [&](std::string_view extension) { return word.ends_with(extension); });
}

/// Removes the source position from the end of `text`. An absolute path may contain spaces.
std::string_view cut_position(std::string_view& text) {
  const std::size_t space = std::min(text.find(" /"), text.rfind(' '));
  if (space == npos) return {};
  const std::string_view position = text.substr(space + 1);
  if (position != "<null>" && !is_position(position)) return {};
  text = text.substr(0, space);
  return position;
}

bool claims_numbered(const NumberedLine& line) {
  std::string_view text = line.after_address();
  if (line.has_frame_word) return false;
  if (cut_module_offset(text)) return !line.has_address() || text.empty() || text.starts_with("in ");
  if (!line.has_address() || !text.starts_with("in ")) return false;
  // gdb starts a frame in the same way, but prints arguments, and "at" or "from" before the position.
  return find_arguments(text) == npos && !contains(text, " at ") && !contains(text, " from ") &&
         !cut_position(text).empty() && text != "in";
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner start(line);
  Frame frame{.address = start.address()};
  start.skip_spaces();
  if (frame.address) start.skip("in ");
  std::string_view text = start.rest();
  if (const auto module = cut_module_offset(text)) {
    frame.module = base_name(module->path);
    frame.module_offset = module->offset;
  }
  const std::string_view position = cut_position(text);
  if (position.empty() && !frame.address) return std::nullopt;
  if (position != "<null>" && !set_position(frame, position)) frame.file = position;
  // Some symbolizers add the offset within the function.
  if (std::string_view name = text; parse_hex(cut_last(name, "+0x"))) text = name;
  if (!could_be_symbol_name(text)) return std::nullopt;
  set_function(frame, text);
  return ParsedFrame{std::move(frame)};
}

}  // namespace

extern const Dialect sanitizer = {
    .name = "the sanitizers",
    .is_self_report = true,
    .claims_numbered = claims_numbered,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects
