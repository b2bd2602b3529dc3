#pragma once

#include <string>
#include <string_view>

#include "stacks/census.h"

namespace inquest {

/// Each saved process is one line that starts so, which lets files be joined and launchers tag the lines.
constexpr std::string_view saved_mark = "inquest-stacks ";

std::string save_census(const Census& census);
CensusProcess load_process(std::string_view line, Census& census);

}  // namespace inquest
