#pragma once

#include "app/study/explain.h"
#include "model/annotated_study.h"
#include "model/case.h"

namespace inquest {

AnnotatedStudy annotate_study(Store& store, ExplainOptions options);

/// By cluster id, for the study's first clusters.
std::map<std::string, Case> typical_cases(Store& store, const Study& study, std::size_t limit, bool with_memory);

}  // namespace inquest
