#pragma once

#include <string>
#include <vector>

#include "binary/search/binary_cache.h"
#include "dump/snapshot.h"

namespace inquest {

/// Each request is NAME, or LABEL=NAME. A variable that the process did not have gives no label.
Labels labels_from_environment(const Snapshot& snapshot, BinaryCache& binaries,
                               const std::vector<std::string>& requests, std::vector<std::string>& warnings);

void check_environment_requests(const std::vector<std::string>& requests);

}  // namespace inquest
