#include "study/exposure/denominators.h"

#include <algorithm>

namespace inquest {

Period ServicePeriod::span(const Period& whole) const {
  return {from.value_or(whole.from), until.value_or(whole.until)};
}

Time ServicePeriod::distance_to(Time time) const {
  if (time == no_time) return 0;
  if (from && time < *from) return *from - time;
  return until && time >= *until ? time - *until + 1 : 0;
}

std::span<const ServicePeriod> Denominators::periods_of(Index host) const {
  const auto found = std::ranges::equal_range(periods, host, {}, &ServicePeriod::host);
  return {found.begin(), found.end()};
}

}  // namespace inquest
