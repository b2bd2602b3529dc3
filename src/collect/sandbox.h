#pragma once

#include "collect/analyse_arrival.h"
#include "collect/analyse_log.h"

namespace inquest {

/// Runs `analyse_arrival` in a child with no privileges. The parent closes the dump as soon as the child has started.
AnalysedArrival analyse_in_sandbox(Arrival& arrival, const AnalysisJob& job);

/// The same for `analyse_log`.
AnalysedLog analyse_log_in_sandbox(const LogChunk& chunk, const CollectSettings& settings);

}  // namespace inquest
