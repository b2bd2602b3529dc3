#pragma once

#include <string>
#include <vector>

#include "app/cases/analyser.h"
#include "app/cases/batch.h"
#include "model/results.h"

namespace inquest {

struct RediagnoseOptions {
  /// Ids or their starts; none means every case.
  std::vector<std::string> cases;
  std::string store;
  AnalysisOptions analysis;
  unsigned jobs = 1;
  Progress progress;
};

/// Runs today's analyser on stored cases. It never trades a diagnosis for one made with less at hand.
RediagnoseResult rediagnose(const RediagnoseOptions& options, Warnings& warnings);

}  // namespace inquest
