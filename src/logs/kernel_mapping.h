#pragma once

#include <optional>
#include <string_view>

#include "model/logged_crash.h"

namespace inquest {

/// Reads the "in NAME[OFFSET,START+SIZE]" of a kernel's line about a fault. Older kernels print no offset.
std::optional<LoggedMapping> parse_kernel_mapping(std::string_view text);

}  // namespace inquest
