#pragma once

#include "model/population.h"

namespace inquest {

/// Sorts and merges the cells, so that the result does not depend on how an engine grouped them.
void merge_cells(Population& population);

}  // namespace inquest
