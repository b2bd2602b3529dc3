#pragma once

#include <string>
#include <vector>

#include "model/folded.h"
#include "stacks/thread_table.h"

namespace inquest {

struct FoldOptions {
  bool by_function = false;
  /// Also compare the frames inside a call of MPI or the like, which vary as a rank polls.
  bool with_polling_frames = false;
  /// How many of the innermost frames are compared; 0 for all.
  std::size_t depth = 0;
  /// Each pattern is part of a name, or a whole name with * in it. An empty list selects every thread.
  std::vector<std::string> functions;
  std::vector<std::string> excluded_functions;
  std::vector<std::string> thread_names;
  /// In a comparison, how many of the processes came from the first input.
  std::optional<std::size_t> processes_before;
};

/// Groups the threads by stack. Filters narrow the groups only: deadlocks and outliers are found among all threads.
FoldedStacks fold(const ThreadTable& table, const FoldOptions& options);

}  // namespace inquest
