#pragma once

#include <string_view>
#include <vector>

namespace inquest {

/// The symbols among an instruction's operands, but for stack variables such as `_x$[esp+8]`, which are constants.
std::vector<std::string_view> linked_symbols(std::string_view text);

}  // namespace inquest
