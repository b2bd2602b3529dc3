#pragma once

#include <optional>

#include "model/fleet.h"
#include "model/population.h"

namespace inquest {

class Store;

struct CasesAndFleet {
  Population population;
  std::optional<Fleet> fleet;
};

/// Reads the query's cases, and the fleet that the host reports describe, if they are usable. The population includes
/// cases that may inherit a selected label from their host; the study drops those that do not.
CasesAndFleet read_with_host_reports(Store& store, const PopulationQuery& query);

}  // namespace inquest
