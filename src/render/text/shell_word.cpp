#include "render/text/shell_word.h"

#include <algorithm>

#include "base/text.h"

namespace inquest {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) { return is_word_char(c) || contains("/.-+:", {&c, 1}); };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace inquest
