#pragma once

#include <functional>
#include <string>

#include "base/bytes.h"

namespace inquest {

/// Sends part of a task's result to the parent at once, and restarts the task's timeout.
using SendPartialResult = std::function<void(ByteView part)>;

/// Tasks that run in worker processes, so that a crash or a hang fails only one task.
/// A worker runs one task after another, and keeps its caches between them.
struct ProcessPoolJob {
  std::size_t tasks = 0;
  unsigned workers = 1;
  int seconds_per_task = 600;
  /// Runs in a worker. Set one of the two.
  std::function<Bytes(std::size_t task)> work;
  std::function<Bytes(std::size_t task, const SendPartialResult& send)> work_in_parts;
  /// The rest run in the parent. Each task ends with one call of `on_result` or `on_failure`.
  std::function<void(std::size_t task, ByteView part)> on_partial_result;
  std::function<void(std::size_t task, ByteView result)> on_result;
  std::function<void(std::size_t task, const std::string& reason)> on_failure;
  /// Called after each result, and a few times a second while there is none.
  std::function<void()> on_tick;
  /// Must end the parent's other threads, whose locks a new worker would find held for ever.
  std::function<void()> before_fork;
};

void run_in_processes(const ProcessPoolJob& job);

/// The number of CPUs that this process may run on.
unsigned available_cpus();

}  // namespace inquest
