#pragma once

#include <optional>

#include "model/fleet.h"
#include "model/population.h"
#include "model/records.h"

namespace inquest {

class Store;

/// The label with which a collector's daemon says how cores reach it, and its value if none can.
constexpr std::string_view core_route_label = "core_route", no_core_route = "none";

struct CasesAndFleet {
  Population population;
  std::optional<Fleet> fleet;
  /// They reported that cores could not reach the collector, so they may pass for healthy.
  std::vector<std::string> hosts_losing_cores;
};

/// The fleet that ran in these spans, which are in order of host and time. Nothing if most crashing hosts have none.
std::optional<Fleet> fleet_from_uptime(std::vector<HostSpan> spans, const Population& population,
                                       const std::string& machine);

/// Reads the query's cases, and the fleet that the host reports describe, if they are usable. The population includes
/// cases that may inherit a selected label from their host; the study drops those that do not. Where
/// `machine` is a label's key, the reports may come from the machines that it names.
CasesAndFleet read_with_host_reports(Store& store, const PopulationQuery& query, const std::string& machine);

}  // namespace inquest
