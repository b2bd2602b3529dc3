#pragma once

#include <string>
#include <string_view>

namespace inquest {

/// The symbol that a debugger printed for what an instruction calls or refers to, or the string there after a double
/// quote. Empty if it printed none, or only one with an offset, which may be a neighbour's.
std::string target_name(std::string_view instruction);

}  // namespace inquest
