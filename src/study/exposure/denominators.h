#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/population.h"
#include "study/counts/period.h"

namespace inquest {

/// A FleetEntry, with its host and labels as indexes into a population.
struct ServicePeriod {
  /// A host that never crashed has a number past the population's.
  Index host = 0;
  Index label_set = 0;
  std::optional<Time> from;
  std::optional<Time> until;
  /// The hours that fall within the studied period.
  double hours = 0;

  /// A missing start or end is taken from `whole`.
  Period span(const Period& whole) const;
  /// How far a time lies outside this period.
  Time distance_to(Time time) const;
};

/// How much each host and each label ran.
struct Denominators {
  /// In order of host.
  std::vector<ServicePeriod> periods;
  double hours = 0;
  std::size_t hosts = 0;
  /// By feature: whether it is a label on which the fleet and the cases agree. Empty if none is.
  std::vector<bool> trusted;
  /// False if the fleet may hold hosts whose crashes were not selected.
  bool fits_selection = true;
  /// The time in which the hours were counted.
  Period window;
  /// The observation period, if the fleet's dates give it and the cases do not.
  std::optional<Period> observed;

  bool knows(Index feature) const { return feature < trusted.size() && trusted[feature]; }
  std::span<const ServicePeriod> periods_of(Index host) const;
};

}  // namespace inquest
