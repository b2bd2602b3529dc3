#pragma once

#include <functional>
#include <optional>
#include <string>

#include "model/fault_site.h"
#include "study/counts/cohort.h"

namespace inquest {

/// How one machine's unusual crashes are spread. Hardware scatters over programs, sites and bits; software repeats.
struct Scatter {
  /// These count the faults that hardware can cause.
  std::size_t programs = 0;
  std::size_t sites = 0;
  std::size_t bits = 0;
  /// The CPU core on which nearly all the episodes crashed, if neither chance nor a fleet-wide pinning explains that.
  std::optional<int> core;
  bool is_like_hardware = false;
};

/// What is known of the fault of each cell. `look_up` may be empty; a stack then stands for a site.
std::vector<FaultSite> faults_of(const Cohort& cohort, const Cells& cells, const FaultLookup& look_up);

/// `faults` has one for each of `on_host`.
Scatter measure_scatter(const Cohort& cohort, const Cells& on_host, const std::vector<FaultSite>& faults);

}  // namespace inquest
