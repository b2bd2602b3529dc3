#pragma once

#include <string>
#include <string_view>

namespace inquest {

/// A name without what debuggers print differently: mangling, parameters, template arguments, C decoration, and the
/// suffixes of clones and of PLT stubs.
std::string comparable_name(std::string_view name);

}  // namespace inquest
