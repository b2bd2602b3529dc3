#pragma once

#include <string>
#include <string_view>

namespace inquest {

/// A symbol as a PDB would name it: MSVC's without parameters, and a 32-bit C name without its decoration.
std::string routine_name(std::string_view symbol, bool has_c_decoration);

}  // namespace inquest
