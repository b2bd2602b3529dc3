#pragma once

#include "model/finding.h"
#include "model/population.h"

namespace inquest {

/// Finds what each cluster goes with. docs/study.md gives the method.
Study study(const Population& population);

}  // namespace inquest
