#pragma once

#include "app/study/explain.h"
#include "model/annotated_study.h"

namespace inquest {

AnnotatedStudy annotate_study(Store& store, ExplainOptions options);

/// Gives the report its typical cases: first for the clusters with findings, then for the largest, up to a limit.
void add_typical_cases(Store& store, Report& report, bool with_memory);

}  // namespace inquest
