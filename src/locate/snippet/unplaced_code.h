#pragma once

#include <span>
#include <string_view>

#include "model/locate_result.h"

namespace inquest {

/// A line of `perf annotate` without its columns of percentages and its arrows; any other line unchanged.
std::string_view without_profile_columns(std::string_view line);

/// The instructions among lines that have no addresses, as in a compiler's listing, a ticket or `perf annotate`.
/// Empty if there are none.
Snippet read_unplaced_code(std::span<const std::string_view> lines);

}  // namespace inquest
