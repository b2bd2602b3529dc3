#pragma once

#include <optional>
#include <span>

#include "model/finding.h"

namespace inquest {

/// Bins of a round length that cover all of the population's times.
std::optional<TimeAxis> time_axis(const Population& population);

/// `cells` are in the population's order. The `max_hosts` busiest get a row of their own.
Timeline timeline(const Population& population, std::span<const Cell> cells, const std::optional<TimeAxis>& axis,
                  std::size_t max_hosts);

}  // namespace inquest
