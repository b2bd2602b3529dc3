#pragma once

#include <string>
#include <string_view>

namespace inquest {

/// The readable form of an Itanium, MSVC or Rust symbol, without its version or clone suffix.
/// Any other name is returned unchanged.
std::string demangle(std::string_view symbol);

/// The readable form of the name in a std::type_info.
std::string demangle_type(std::string_view name);

}  // namespace inquest
