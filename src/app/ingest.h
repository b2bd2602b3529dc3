#pragma once

#include <string>
#include <vector>

#include "app/analyser.h"
#include "app/batch.h"
#include "app/labelling.h"
#include "model/results.h"

namespace inquest {

struct IngestOptions {
  std::vector<std::string> paths;
  std::string store;
  AnalysisOptions analysis;
  LabelOptions labels;
  unsigned jobs = 1;
  Progress progress;
};

/// Analyses dumps in child processes and stores their cases. A dump that cannot be read costs only itself.
IngestResult ingest(const IngestOptions& options, Warnings& warnings);

}  // namespace inquest
