#pragma once

#include <string>
#include <vector>

#include "collect/collector.h"

namespace inquest {

struct Scanned {
  std::vector<Collected> crashes;
  std::vector<FailedInput> failed;
  /// Files that were changed a moment ago.
  std::size_t unsettled = 0;
  /// Files that are left for a later scan, and why.
  std::vector<FailedInput> waiting;
};

/// Collects each dump in the watched folders that has not been seen before. The folders are not modified.
/// If a file may still be being written, waits and scans once more.
Scanned scan_with_one_wait(const Collector& collector, const CollectSettings& settings, Warnings& warnings);

/// The same without the wait.
Scanned scan_watched(const Collector& collector, const CollectSettings& settings, Warnings& warnings);

/// A sentence on `Scanned::waiting`, which must not be empty.
std::string describe_waiting(const std::vector<FailedInput>& waiting);

}  // namespace inquest
