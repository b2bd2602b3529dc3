#pragma once

#include <optional>

#include "model/fleet.h"
#include "model/population.h"
#include "model/results.h"

namespace inquest {

/// Warns of a host or a label's value that is written both with accented letters and with separate accents (Unicode's
/// NFC and NFD). The two look the same, and count as different.
void warn_of_split_spellings(const Population& population, const std::optional<Fleet>& fleet, Warnings& warnings);

}  // namespace inquest
