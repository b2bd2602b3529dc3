#pragma once

#include <string>
#include <string_view>

namespace inquest {

/// A symbol's name as a PDB gives it: a C++ name without parameters, and a 32-bit C name without its decoration.
std::string routine_name(std::string_view symbol, bool has_c_decoration);

}  // namespace inquest
