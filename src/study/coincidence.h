#pragma once

#include "model/finding.h"
#include "study/cohort.h"

namespace inquest {

/// Sets a change's `arrived` and `left`: what the cluster's hosts ran on one side of it, and not on the other.
/// `busy` is the period that the change begins or ends.
void find_what_changed(const Cohort& cohort, Index cluster, const Period& busy, bool is_onset, Change& change);

}  // namespace inquest
