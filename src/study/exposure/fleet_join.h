#pragma once

#include "model/fleet.h"
#include "model/results.h"
#include "study/exposure/denominators.h"

namespace inquest {

/// Gives each case the labels of its host that it lacks, keeps the cases and entries that meet `selection`'s labels,
/// and counts the hours. The store must already have applied those labels that the fleet does not know.
Denominators join_fleet(Population& population, Fleet fleet, const Selection& selection, Warnings& warnings);

bool fleet_has_label(const Fleet& fleet, const std::string& key);

}  // namespace inquest
