#pragma once

#include "app/explain.h"
#include "model/survey.h"

namespace inquest {

Survey survey(Store& store, ExplainOptions options);

/// Gives the report its typical cases: first for the clusters that matter, then for the largest, up to a limit.
void add_typical_cases(Store& store, Report& report, bool with_memory);

}  // namespace inquest
