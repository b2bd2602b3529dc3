#include "logs/windows_frame.h"

#include <string>

#include "logs/frame_text.h"

namespace inquest {
namespace {

/// 8 or 16 hex digits; WinDbg puts a backtick in the middle of 16.
std::optional<Address> parse_column(std::string_view word) {
  std::string digits(word);
  std::erase(digits, '`');
  return digits.size() == 8 || digits.size() == 16 ? parse_hex(digits) : std::nullopt;
}

bool parse_call_site(std::string_view site, ParsedFrame& parsed) {
  std::string_view position = site.ends_with(']') ? cut_last(site, " [") : "";
  if (!position.empty()) {
    position.remove_suffix(1);
    parsed.frame.line = static_cast<int>(parse_integer(cut_last(position, " @ ")).value_or(0));
    parsed.frame.file = position;
  }
  cut_last(site, " (FPO:");
  if (site.starts_with("0x")) {
    parsed.frame.address = Scanner(site).address();
    return true;
  }
  parsed.offset = cut_last(site, "+0x");
  const std::size_t bang = site.find('!');
  parsed.frame.module = site.substr(0, bang);
  if (bang == std::string_view::npos) {
    parsed.frame.module_offset = parse_hex(parsed.offset).value_or(0);
    return !parsed.offset.empty();
  }
  set_function(parsed.frame, site.substr(bang + 1));
  return true;
}

}  // namespace

std::optional<WindowsFrame> parse_windows_frame(std::string_view line) {
  Scanner text(line);
  WindowsFrame result;
  if (Scanner ahead = text; ahead.hex_digits().size() <= 4 && ahead.skip_spaces()) text = ahead;
  result.parsed.frame.inlined = text.skip("(Inline Function)") || text.skip("(Inline)");
  text.skip_spaces();
  for (Scanner ahead = text;; text = ahead) {
    const std::string_view word = ahead.word();
    const auto value = parse_column(word);
    if (!value && word != ":" && !word.starts_with("--------")) break;
    if (++result.columns == 2) result.return_address = value;
    ahead.skip_spaces();
  }
  if (result.columns == 0 || !parse_call_site(trim(text.rest()), result.parsed)) return std::nullopt;
  return result;
}

}  // namespace inquest
