#pragma once

#include <optional>
#include <string_view>

#include "model/folded.h"

namespace inquest {

/// What a thread in this function waits for, by its bare public name. `unknown` is for a low-level helper, whose caller
/// decides. Nothing if the function is not one that waits.
std::optional<Activity> activity_of(std::string_view name);

/// Whether the name matches one of these patterns, which are separated by spaces.
bool matches_any(std::string_view patterns, std::string_view name);

}  // namespace inquest
