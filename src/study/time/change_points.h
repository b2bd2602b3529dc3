#pragma once

#include "model/finding.h"
#include "study/time/rate_contrast.h"

namespace inquest {

/// Sets a cluster's onset, end and rhythm.
void place_in_time(RateContrast& rates, Index cluster, ClusterStudy& entry);

}  // namespace inquest
