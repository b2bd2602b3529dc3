#pragma once

#include <string>
#include <vector>

#include "model/folded.h"

namespace inquest {

/// "2,220 threads in 27 distinct stacks."
std::string headline(const FoldedStacks& stacks);
/// Thread ids, with consecutive ones written as ranges.
std::string id_ranges(const std::vector<ThreadId>& ids);
/// Where a group's threads are: "node[01-11,13-25]", or their ids if they all come from one source.
std::string group_location(const FoldedStacks& stacks, const StackGroup& group);
/// The function's name without parameters; else "[module]"; else "??".
std::string short_frame_name(const Frame& frame);

struct CallStep {
  std::string function;
  /// "tree.cpp:12"; empty if it is not known.
  std::string place;
};

/// A group's calls, outermost first, with deep recursion collapsed.
std::vector<CallStep> call_path(const StackGroup& group);

}  // namespace inquest
