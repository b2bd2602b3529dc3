#pragma once

#include <string>
#include <vector>

#include "store/id_lookup.h"

namespace inquest {

/// Reads KEY=VALUE flags. An error names `flag_name`.
Circumstances labels_from_flags(const std::vector<std::string>& flags, const std::string& flag_name);

}  // namespace inquest
