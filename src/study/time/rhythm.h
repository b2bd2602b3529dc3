#pragma once

#include <optional>
#include <span>

#include "model/finding.h"

namespace inquest {

/// A short window of each week, day or hour that holds most of the sorted `times`, if one passes at `limit`.
std::optional<Rhythm> find_rhythm(std::span<const Time> times, double limit);

}  // namespace inquest
