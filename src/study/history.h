#pragma once

#include "model/finding.h"
#include "study/calendar.h"

namespace inquest {

/// Sets a cluster's onset, end and rhythm.
void place_in_time(Calendar& calendar, Index cluster, ClusterStudy& entry);

}  // namespace inquest
