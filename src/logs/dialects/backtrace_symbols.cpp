// glibc's backtrace_symbols, which many programs call from their own signal handlers.
//
//   /lib64/libc.so.6(+0x42520)[0x7f9382842520]
//   ./tide(_Z9push_haloPdi+0x2f)[0x55581581c588]

#include "logs/frame_text.h"

namespace inquest::dialects {
namespace {

/// XGBoost, MXNet and others put "[bt] (3) " or "[bt]: #3 " in front.
std::optional<ParsedFrame> parse_frame(std::string_view line) {
  if (!line.ends_with(']')) return std::nullopt;
  Scanner text(line);
  if (!text.skip("[bt]")) return parse_glibc_frame(line);
  const auto is_punctuation = [](char c) { return contains(" :#()", {&c, 1}); };
  text.take_while(is_punctuation);
  const auto number = text.number();
  text.take_while(is_punctuation);
  auto parsed = parse_glibc_frame(text.rest());
  if (parsed) parsed->number = number;
  return parsed;
}

}  // namespace

extern const Dialect backtrace_symbols = {
    .name = "backtrace_symbols",
    .family = glibc_family,
    .is_self_report = true,
    .parse_frame = parse_frame,
    .crash_phrases = "libc.so.6(|libpthread.so.0(",
};

}  // namespace inquest::dialects
