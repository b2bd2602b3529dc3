#pragma once

#include <string_view>
#include <vector>

#include "base/text.h"

namespace inquest {

/// Splits an instruction's operands at the commas that stand outside brackets of any kind.
inline std::vector<std::string_view> split_operands(std::string_view text) {
  std::vector<std::string_view> parts;
  int depth = 0;
  for (std::size_t i = 0, start = 0; !text.empty() && i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == ',' && depth == 0)) {
      parts.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    } else {
      depth += (contains("([{", text.substr(i, 1)) ? 1 : 0) - (contains(")]}", text.substr(i, 1)) ? 1 : 0);
    }
  }
  return parts;
}

}  // namespace inquest
