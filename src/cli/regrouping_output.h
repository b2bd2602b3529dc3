#pragma once

#include "app/clusters/regroup.h"
#include "cli/console.h"

namespace inquest {

void print_regrouping(Console& console, const Regrouping& result);

}  // namespace inquest
