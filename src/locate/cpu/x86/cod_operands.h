#pragma once

#include <string_view>
#include <vector>

namespace inquest::locate_x86 {

/// The symbols among an instruction's operands, except stack variables such as `_x$[esp+8]`, which are constants.
std::vector<std::string_view> linked_symbols(std::string_view text);

}  // namespace inquest::locate_x86
