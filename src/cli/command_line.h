#pragma once

#include "cli/command.h"

namespace inquest {

constexpr const char* program_summary = "Explains the crashes and hangs that one debugger on one dump cannot.";

/// The flags that every command takes.
std::vector<Option> common_options(Console& console);

/// Returns the exit status.
int run_command_line(int argc, const char* const* argv);

}  // namespace inquest
