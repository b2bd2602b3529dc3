#pragma once

#include <optional>
#include <span>

#include "model/population.h"

namespace inquest {

/// Weighted episodes, and exposure in units that are each as precise as one Poisson event.
struct Sums {
  double cases = 0;
  double exposure = 0;

  Sums& operator+=(const Sums& more) {
    cases += more.cases;
    exposure += more.exposure;
    return *this;
  }
};

/// The log-likelihood that is gained by giving a part of `total` its own rate; 0 unless that rate is higher.
double gain_of(const Sums& part, const Sums& total);

/// Consecutive builds of a series, by their ranks.
struct RankRange {
  Index first = 0;
  Index last = 0;
};

/// The range that gains most from a higher rate. `total` also counts whatever has no build of the series.
std::optional<RankRange> likeliest_range(std::span<const Sums> builds, const Sums& total);
/// The oldest build at which a range could begin, and the newest at which it could end.
RankRange widest_plausible(std::span<const Sums> builds, const Sums& total, const RankRange& range);

}  // namespace inquest
