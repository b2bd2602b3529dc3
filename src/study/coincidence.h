#pragma once

#include "model/finding.h"
#include "study/cohort.h"

namespace inquest {

/// Sets a change point's `arrived` and `left`: what the cluster's hosts ran on only one side of it.
/// `busy` is the period that the change begins or ends.
void find_what_changed(const Cohort& cohort, Index cluster, const Period& busy, bool is_onset, Change& change);

}  // namespace inquest
