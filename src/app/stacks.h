#pragma once

#include <string>
#include <vector>

#include "app/cases/analyser.h"
#include "model/results.h"
#include "stacks/fold.h"

namespace inquest {

struct StacksOptions {
  std::vector<std::string> inputs;
  std::vector<ThreadId> pids;
  AnalysisOptions analysis;
  int samples = 1;
  double interval_seconds = 1;
  /// The two inputs are a before and an after.
  bool compare = false;
  bool save = false;
  FoldOptions fold;
};

struct StacksResult {
  FoldedStacks folded;
  /// The compact form, if it was asked for.
  std::string saved;
};

/// Reads logs, cores and live processes, and folds their threads.
StacksResult fold_stacks(const StacksOptions& options, Warnings& warnings);

}  // namespace inquest
