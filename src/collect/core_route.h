#pragma once

#include <string>

#include "collect/settings.h"

namespace inquest {

/// How the kernel's cores reach the collector, by kernel.core_pattern.
struct CoreRoute {
  /// "kernel" or "watched"; or where no core does, "logs" if logs are followed, and otherwise "none".
  std::string name;
  std::string pattern;

  bool operator==(const CoreRoute&) const = default;
  bool brings_cores() const { return name == "kernel" || name == "watched"; }
  /// A sentence for the log.
  std::string describe() const;
};

CoreRoute current_core_route(const CollectSettings& settings);

}  // namespace inquest
