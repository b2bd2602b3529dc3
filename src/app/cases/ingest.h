#pragma once

#include <string>
#include <vector>

#include "app/cases/analyser.h"
#include "app/cases/batch.h"
#include "app/labels/labelling.h"
#include "model/results.h"

namespace inquest {

struct IngestOptions {
  std::vector<std::string> paths;
  /// Files with one URL on each line.
  std::vector<std::string> url_lists;
  std::string store;
  AnalysisOptions analysis;
  LabelOptions labels;
  /// Whether text files are searched for crashes.
  bool read_logs = false;
  unsigned jobs = 1;
  Progress progress;
};

/// Analyses dumps in child processes and stores their cases. An unreadable dump does not affect the others.
IngestResult ingest(const IngestOptions& options, Warnings& warnings);

}  // namespace inquest
