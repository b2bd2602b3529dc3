#pragma once

namespace inquest {

/// Parses the arguments, runs the command, and returns the exit status.
int run_command_line(int argc, const char* const* argv);

}  // namespace inquest
