#include "base/terminal_codes.h"

#include <string_view>

namespace inquest {
namespace {

constexpr char escape = '\033';

/// The length of the sequence at the start of `text`, or 0 if it is unfinished. It never includes a line end.
std::size_t sequence_length(std::string_view text) {
  if (text.size() < 2) return 0;
  if (text[1] != '[' && text[1] != '(') return 1;
  for (std::size_t i = 2; i < text.size(); ++i) {
    // ECMA-48, 5.4: parameter and intermediate bytes, then one final byte.
    const bool is_parameter = text[1] == '[' && text[i] >= 0x20 && text[i] <= 0x3f;
    if (!is_parameter) return text[i] == '\n' ? i : i + 1;
  }
  return 0;
}

}  // namespace

void remove_terminal_codes(std::string& text) {
  std::size_t kept = text.find(escape);
  if (kept == std::string::npos) return;
  for (std::size_t i = kept; i < text.size();) {
    const std::size_t length = text[i] == escape ? sequence_length(std::string_view(text).substr(i)) : 0;
    if (length == 0) text[kept++] = text[i++];
    i += length;
  }
  text.resize(kept);
}

}  // namespace inquest
