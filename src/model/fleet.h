#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace inquest {

/// One host during a period in which its labels did not change.
struct FleetEntry {
  std::string host;
  /// How long the host ran in that period. If not given, the whole period.
  std::optional<double> hours;
  std::optional<Time> from;
  std::optional<Time> until;
  std::map<std::string, std::string> labels;
};

/// The hosts that ran, whether or not they crashed: the study's denominators.
using Fleet = std::vector<FleetEntry>;

}  // namespace inquest
