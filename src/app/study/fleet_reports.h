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
/// cases that may inherit a selected label from their host; the study drops those that do not. Where
/// `machine` is a label's key, the reports may come from the machines that it names.
CasesAndFleet read_with_host_reports(Store& store, const PopulationQuery& query, const std::string& machine);

}  // namespace inquest
