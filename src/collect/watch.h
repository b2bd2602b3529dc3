#pragma once

#include <functional>
#include <string>
#include <vector>

#include "collect/collector.h"

namespace inquest {

struct Scanned {
  std::vector<Collected> crashes;
  std::vector<FailedInput> failed;
  /// Files that may still be being written.
  std::size_t unsettled = 0;
};

/// Collects each dump in the watched folders that has not been seen before. The folders are not modified.
/// If a file may still be being written, waits and scans once more.
Scanned scan_with_one_wait(const Collector& collector, const CollectSettings& settings, Warnings& warnings);

/// Watches, reports and forwards until the process is ended, which is safe at any moment.
[[noreturn]] void run_daemon(const Collector& collector, const CollectSettings& settings,
                             const std::function<void(const std::string&)>& log);

}  // namespace inquest
