#pragma once

#include <string>
#include <vector>

#include "model/failed_input.h"

namespace inquest {

/// Reads a file with one URL on each line. Any other line, but for comments and blank ones, is added to `failed`.
std::vector<std::string> read_url_list(const std::string& path, std::vector<FailedInput>& failed);

}  // namespace inquest
