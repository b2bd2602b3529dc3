#pragma once

#include <span>
#include <vector>

#include "model/records.h"

namespace inquest {

/// One host's reports of one day that have the same labels.
struct HostDay {
  std::string host;
  Labels labels;
  /// Sorted, and not empty.
  std::vector<Time> times;
};

/// The periods in which one host was up, from all its days. A period ends where its labels change, or where two or
/// more reports in a row are missing. Each has its `interval`.
std::vector<HostSpan> find_uptime(std::span<const HostDay> days);

}  // namespace inquest
