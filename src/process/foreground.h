#pragma once

#include <string>
#include <vector>

namespace inquest {

/// Runs a program from PATH on this process's terminal, and waits for it. Meanwhile Ctrl-C is the program's alone.
/// Returns whether it succeeded. Throws if it cannot be started.
bool run_in_foreground(std::vector<std::string> command);

}  // namespace inquest
