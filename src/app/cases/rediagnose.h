#pragma once

#include <string>
#include <vector>

#include "app/cases/analyser.h"
#include "app/cases/batch.h"
#include "model/results.h"

namespace inquest {

struct RediagnoseOptions {
  /// Ids or id prefixes. If empty, every case is chosen.
  std::vector<std::string> cases;
  std::string store;
  AnalysisOptions analysis;
  unsigned jobs = 1;
  Progress progress;
};

/// Runs the current analyser on stored cases. A case is left unchanged if files that its diagnosis used are now
/// missing.
RediagnoseResult rediagnose(const RediagnoseOptions& options, Warnings& warnings);

}  // namespace inquest
