#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace inquest {

using ChildReply = std::vector<std::string>;
using OpenFile = std::function<std::optional<File>(const std::string& path)>;

/// Work for a child process, which has no files but those it is given or asks its parent for.
struct ChildJob {
  /// Runs in the child.
  std::function<ChildReply(const OpenFile& ask_parent)> work;
  std::vector<int> descriptors;
  /// These run in the parent.
  OpenFile open_for_child;
  std::function<void()> on_start;
  /// 0 for no limit.
  int seconds = 0;
};

/// Rethrows the child's Error or WrongKind, and throws if it dies or passes its time.
ChildReply run_in_child(const ChildJob& job);

/// The CPU time of this process and the children that have ended.
double cpu_seconds_used();

}  // namespace inquest
