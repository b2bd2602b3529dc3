#pragma once

#include <string>

#include "app/cases/analyser.h"
#include "store/store.h"

namespace inquest {

/// The case for a dump's path; or, where there is no such file, for a stored case's id or the start of one.
Case find_case(const std::string& dump_or_id, const std::string& store, const AnalysisOptions& options);

/// The one stored id that starts with `prefix`; empty if there is none.
std::string complete_case_id(Store& store, const std::string& prefix);

}  // namespace inquest
