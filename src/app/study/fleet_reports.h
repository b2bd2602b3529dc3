#pragma once

#include <optional>

#include "model/fleet.h"
#include "model/population.h"

namespace inquest {

class Store;

/// The fleet as the hosts themselves reported it, if any did.
std::optional<Fleet> reported_fleet(Store& store, const Selection& selection, const Population& population);

}  // namespace inquest
