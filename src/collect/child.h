#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "process/child_process.h"

namespace inquest {

using OpenFile = std::function<std::optional<File>(const std::string& path)>;

/// Runs `action`, and turns its errors into SetupError.
template <typename Action>
auto as_setup(const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw SetupError(error.what());
  }
}

/// Work for an untrusted child process, which keeps only the listed descriptors and asks its parent for other files.
struct ChildJob {
  /// Runs in the child, and returns a worker message.
  std::function<Bytes(const OpenFile& ask_parent)> work;
  std::vector<int> descriptors;
  /// These run in the parent.
  OpenFile open_for_child;
  std::function<void()> on_start;
  ChildOptions options;
};

/// Rethrows the child's Error, WrongKind or SetupError. Throws Error if the child dies or times out.
Bytes run_in_child(const ChildJob& job);

}  // namespace inquest
