#pragma once

#include <optional>
#include <string_view>

#include "model/locate_result.h"

namespace inquest {

/// Reads a line that gives a place but no code: a frame of a backtrace, a kernel's line, or an address alone.
std::optional<PastedAddress> read_address_line(std::string_view line);

/// Adds what a later line of the same kernel report says. False if the line is not one.
bool continue_kernel_report(std::string_view line, PastedAddress& address);

}  // namespace inquest
