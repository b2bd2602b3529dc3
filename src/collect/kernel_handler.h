#pragma once

#include <string>
#include <string_view>

#include "base/file.h"

namespace inquest {

/// The value of kernel.core_pattern that runs this program, with one flag that names a path.
std::string core_pattern(std::string_view flag, const std::string& path);

/// The kernel starts its handler with only standard input, so this redirects unwritable output to /dev/null.
/// Returns whether standard error was redirected.
bool discard_unwritable_output();

/// Moves standard input to the returned file, because the kernel keeps the dying process until the pipe is closed.
File take_standard_input();

}  // namespace inquest
