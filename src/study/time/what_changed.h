#pragma once

#include "study/time/rate_contrast.h"

namespace inquest {

/// Sets a change point's `arrived` and `left`: what the cluster's hosts ran on only one side of it.
/// `busy` is the period that the change begins or ends.
void find_what_changed(RateContrast& rates, Index cluster, const Period& busy, bool is_onset, Change& change);

}  // namespace inquest
