#pragma once

#include "collect/analyse_arrival.h"

namespace inquest {

/// Runs `analyse_arrival` in a child with no privileges. The parent closes the dump as soon as the child has started.
AnalysedArrival analyse_in_sandbox(Arrival& arrival, const AnalysisJob& job);

}  // namespace inquest
