#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "model/population.h"
#include "study/period.h"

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

/// Each label's share of the hours.
using Shares = std::unordered_map<Index, double>;

/// How much each host and each label ran.
struct Denominators {
  /// In order of host.
  std::vector<ServicePeriod> stints;
  /// For each of the population's hosts.
  std::vector<double> host_hours;
  double hours = 0;
  std::size_t hosts = 0;
  /// Only the labels on which the fleet and the cases agree.
  Shares shares;
  /// False if the fleet may hold hosts whose crashes were not selected.
  bool fits_selection = true;
  /// The time in which the hours were counted.
  Period window;
  /// The observation period, if the fleet's dates give it and the cases do not.
  std::optional<Period> period;

  Shares shares_among(const Population& population, const std::function<bool(const std::vector<Index>&)>& wanted) const;
  /// The hours in one part of `whole`. Entries without dates are spread evenly over `whole`.
  double hours_in(const Period& part, const Period& whole,
                  const std::function<bool(const ServicePeriod&)>& wanted = {}) const;
};

}  // namespace inquest
