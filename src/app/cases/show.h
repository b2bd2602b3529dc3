#pragma once

#include <string>

#include "app/cases/analyser.h"
#include "store/id_lookup.h"

namespace inquest {

/// Analyses the dump at this path. If there is no such file, loads the stored case whose id starts with this text.
Case find_case(const std::string& dump_or_id, const std::string& store, const AnalysisOptions& options);

}  // namespace inquest
