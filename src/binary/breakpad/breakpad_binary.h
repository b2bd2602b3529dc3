#pragma once

#include <memory>
#include <string>

#include "binary/binary.h"

namespace inquest {

/// Names and unwind rules from a Breakpad .sym file. `code` is the module's own file, or null; it gives the
/// instructions, and whatever the symbols lack. Null if the file cannot be opened.
std::shared_ptr<Binary> make_breakpad_binary(const std::string& path, std::shared_ptr<Binary> code,
                                             const Architecture& architecture);

}  // namespace inquest
