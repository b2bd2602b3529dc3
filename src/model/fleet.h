#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"

namespace inquest {

/// A host, for a time in which its labels stayed the same.
struct FleetEntry {
  std::string host;
  /// How much it ran in that time. If not given, all of the time.
  std::optional<double> hours;
  std::optional<Time> from;
  std::optional<Time> until;
  std::map<std::string, std::string> labels;
};

/// What ran, whether or not it crashed: the study's denominators.
using Fleet = std::vector<FleetEntry>;

}  // namespace inquest
