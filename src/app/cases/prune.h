#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "store/store.h"

namespace inquest {

struct PruneOptions {
  std::string store;
  Time before = 0;
  bool dry_run = false;
  /// Called before anything is removed, with what will be removed and the number of stored cases. False cancels.
  std::function<bool(const PruneCounts& old, std::uint64_t stored_cases)> confirm;
};

struct PruneResult {
  /// What was removed, or would be in a dry run.
  PruneCounts old;
  std::uint64_t kept = 0;
  std::uint64_t kept_without_time = 0;
};

/// Removes old cases and host reports. Cancelling is an Error.
PruneResult prune(const PruneOptions& options);

}  // namespace inquest
