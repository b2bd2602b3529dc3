#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/process.h"

namespace inquest {

/// A file under /proc/PID; empty if it cannot be read, as when the thread has just ended.
std::string read_proc(ThreadId pid, const std::string& name);
std::vector<ThreadId> list_threads(ThreadId pid);
std::vector<Mapping> read_mappings(ThreadId pid);
/// From the text of /proc/PID/maps.
std::vector<Mapping> parse_mappings(std::string_view maps);

struct ThreadStatus {
  std::string name;
  char state = '?';
  ThreadId group = 0;
  ThreadId inner_id = 0;
  ThreadId tracer = 0;
  /// How often it has gone to sleep.
  std::int64_t sleeps = 0;
};

ThreadStatus read_status(ThreadId pid, ThreadId thread);
/// The CPU time that a thread has used, in clock ticks.
std::int64_t read_cpu_ticks(ThreadId pid, ThreadId thread);
/// Its MPI rank, from the variables that launchers set.
std::optional<std::int64_t> read_rank(ThreadId pid);
/// Whether it sees other files than this process does, as in a container.
bool has_own_root(ThreadId pid);

}  // namespace inquest
