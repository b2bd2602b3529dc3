#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "base/bytes.h"

namespace inquest {

/// Tasks that run in child processes, so that one which crashes or hangs costs only itself.
/// A child takes one task after another, and keeps its caches between them.
struct ProcessPoolJob {
  std::size_t tasks = 0;
  unsigned workers = 1;
  int seconds_per_task = 600;
  /// Runs in a child.
  std::function<Bytes(std::size_t task)> work;
  /// These run in the parent, one of them for each task.
  std::function<void(std::size_t task, ByteView result)> on_result;
  std::function<void(std::size_t task, const std::string& reason)> on_failure;
  /// Runs in the parent after each result, and a few times a second while there is none.
  std::function<void()> on_tick;
};

void run_in_processes(const ProcessPoolJob& job);

/// For a library call that cannot be stopped in any other way. Gives nothing if it fails or needs more CPU time.
std::optional<std::string> run_briefly(std::chrono::milliseconds cpu_time, const std::function<std::string()>& work);

/// The CPUs that this process may run on.
unsigned available_cpus();

}  // namespace inquest
