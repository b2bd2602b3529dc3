#pragma once

#include "diagnose/crash.h"

namespace inquest {

struct OriginReport {
  std::optional<Origin> origin;
  /// How far the trail is certain, if it has no one end; and what the value looks like.
  std::vector<std::string> evidence;
};

/// Where the bad pointer or the zero divisor of a crash came from. docs/origins.md has the method.
OriginReport find_origin(const Crash& crash, const Diagnosis& diagnosis);

}  // namespace inquest
