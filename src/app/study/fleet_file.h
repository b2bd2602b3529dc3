#pragma once

#include <string>
#include <vector>

#include "model/fleet.h"

namespace inquest {

/// Reads a CSV with a `host` column; optionally `hours`, `from` and `until`; and any labels.
Fleet read_fleet(const std::string& path, std::vector<std::string>& warnings);

}  // namespace inquest
