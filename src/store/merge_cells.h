#pragma once

#include "model/population.h"

namespace inquest {

/// Sorts the cells, and groups them in one way however an engine grouped them.
void merge_cells(Population& population);

}  // namespace inquest
