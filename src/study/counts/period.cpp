#include "study/counts/period.h"

#include <algorithm>

namespace inquest {

Period overlap(const Period& a, const Period& b) {
  const Time from = std::max(a.from, b.from);
  return {from, std::max(from, std::min(a.until, b.until))};
}

Period covering(const Period& a, const Period& b) {
  return {std::min(a.from, b.from), std::max(a.until, b.until)};
}

std::optional<Period> period_of(const Population& population) {
  std::optional<Period> period;
  for (const Cluster& cluster : population.clusters) {
    if (!cluster.first_seen || !cluster.last_seen) continue;
    const Period own{*cluster.first_seen, *cluster.last_seen};
    period = covering(period.value_or(own), own);
  }
  return period;
}

}  // namespace inquest
