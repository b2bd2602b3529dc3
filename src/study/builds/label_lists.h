#pragma once

#include "model/finding.h"
#include "study/exposure/denominators.h"

namespace inquest {

/// Sets the study's `labels` and `releases`, from which a page offers filters and comparisons.
void list_labels(const Population& population, const Denominators* fleet, Study& study);

}  // namespace inquest
