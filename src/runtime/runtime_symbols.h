#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace inquest {

class ProcessImage;

/// Whether a library of this file name or soname has variables or functions that a diagnosis looks up by name.
bool has_runtime_symbols(std::string_view library);

/// Looks in those libraries, and then in the program, which holds the runtimes if it is linked statically.
std::optional<Address> find_runtime_symbol(ProcessImage& image, const std::string& name);

}  // namespace inquest
