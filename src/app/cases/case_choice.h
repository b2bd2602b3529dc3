#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/store.h"

namespace inquest {

/// Nothing if `prefix` starts none of them; an Error if it starts several.
std::optional<std::string> only_id_starting(std::vector<std::string> ids, const std::string& prefix);

/// The whole id of the cluster that `prefix` starts, or of the one that took over its cases. Empty stays empty.
std::string whole_cluster_id(Store& store, const std::string& prefix);

/// Reads KEY=VALUE flags. An error names `flag_name`.
Circumstances labels_from_flags(const std::vector<std::string>& flags, const std::string& flag_name);

}  // namespace inquest
