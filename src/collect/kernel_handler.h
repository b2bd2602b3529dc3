#pragma once

#include <string>
#include <string_view>

#include "base/file.h"

namespace inquest {

/// The value of kernel.core_pattern that runs this program, with one flag that names a path.
std::string core_pattern(std::string_view flag, const std::string& path);

/// The kernel starts its handler with only standard input, and printing in vain is then no failure.
/// Returns whether standard error leads nowhere.
bool discard_unwritable_output();

/// Only the descriptor that is given back stays open, since the dying process is held until the pipe is closed.
File take_standard_input();

}  // namespace inquest
