// LLVM's stack dump where llvm-symbolizer is missing.
//
//   5  libclang-cpp.so.19.1 0x00007f16c301a3fc clang::Preprocessor::Lex(clang::Token&) + 92

#include <fmt/core.h>

#include "logs/frame_text.h"
#include "logs/symbol_name.h"

namespace inquest::dialects {
namespace {

std::optional<Marker> parse_marker(std::string_view line) {
  return line.starts_with("Stack dump without symbol names") ? std::optional(Marker{Marker::Kind::frame_heading})
                                                             : std::nullopt;
}

std::optional<ParsedFrame> parse_frame(std::string_view line) {
  Scanner text(line);
  ParsedFrame parsed{.number = text.number()};
  if (!parsed.number || !text.skip_spaces()) return std::nullopt;
  set_module(parsed, text.word());
  text.skip_spaces();
  parsed.frame.address = text.address();
  std::string_view name = trim(text.rest());
  if (const auto offset = parse_integer(cut_last(name, " + "))) parsed.offset = fmt::format("{:x}", *offset);
  if (!parsed.frame.address || !could_be_symbol_name(name)) return std::nullopt;
  set_function(parsed.frame, name);
  // A macOS report has the same columns.
  parsed.needs_open_stack = !name.starts_with("llvm::sys::PrintStackTrace");
  return parsed;
}

}  // namespace

extern const Dialect llvm_plain_dump = {
    .name = "LLVM",
    .is_self_report = true,
    .initials = "S0",
    .parse_marker = parse_marker,
    .parse_frame = parse_frame,
};

}  // namespace inquest::dialects
