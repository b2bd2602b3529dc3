#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/cases/analyser.h"
#include "model/results.h"
#include "stacks/fold.h"

namespace inquest {

struct StacksOptions {
  std::vector<std::string> inputs;
  std::vector<ThreadId> pids;
  bool with_children = false;
  AnalysisOptions analysis;
  int samples = 1;
  double interval_seconds = 1;
  /// Compare the first input (before) with the second (after).
  bool compare = false;
  bool save = false;
  FoldOptions fold;
};

struct StacksResult {
  FoldedStacks folded;
  /// The saved stacks, if `save` was set.
  std::string saved;
};

/// Reads logs, cores and live processes, and folds their threads.
StacksResult fold_stacks(const StacksOptions& options, Warnings& warnings);

/// Samples the live processes again and again until `has_hung` holds. Nothing if they end first.
std::optional<StacksResult> watch_stacks(const StacksOptions& options, const std::function<bool(const Hang&)>& has_hung,
                                         Warnings& warnings);

}  // namespace inquest
