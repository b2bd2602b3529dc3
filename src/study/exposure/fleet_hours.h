#pragma once

#include <vector>

#include "model/fleet.h"
#include "model/results.h"
#include "study/exposure/denominators.h"
#include "study/exposure/label_sets.h"

namespace inquest {

/// Sets the service periods, and the window in which their hours count. Returns which of the population's hosts the
/// fleet lists, and warns about the others.
std::vector<bool> add_periods(const Population& population, Fleet fleet, const Selection& selection, LabelSets& sets,
                              Denominators& result, Warnings& warnings);

/// Sums the hours by host and in all. A host that crashed and has none is given the median.
void total_hours(const Population& population, const std::vector<bool>& is_listed, Denominators& result,
                 Warnings& warnings);

}  // namespace inquest
