#pragma once

#include "study/model/significance.h"

namespace inquest {

/// Adds to `start` the causes that the data need, one at a time, and drops each that a later one makes needless.
Terms select_causes(RateModel& model, const Terms& start, const Limits& limits);

/// Drops the causes whose adjusted rate ratio is too small to report.
Terms without_weak_causes(RateModel& model, Terms terms);

bool has_causes(const Terms& terms);

}  // namespace inquest
