#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace inquest {

using ChildReply = std::vector<std::string>;
using OpenFile = std::function<std::optional<File>(const std::string& path)>;

/// The work could not begin, so nothing is known against its input.
class NotBegun : public Error {
 public:
  using Error::Error;
};

/// Runs `action`, whose errors become NotBegun.
template <typename Action>
auto preparing(const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw NotBegun(error.what());
  }
}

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

/// Rethrows the child's Error, WrongKind or NotBegun, and throws if it dies or passes its time.
ChildReply run_in_child(const ChildJob& job);

/// The CPU time of this process and the children that have ended.
double cpu_seconds_used();

}  // namespace inquest
