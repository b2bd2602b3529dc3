#pragma once

#include <map>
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
struct ThreadStat {
  ThreadId parent = 0;
  /// It was forked, and has not called exec since.
  bool is_forked = false;
  std::int64_t cpu_ticks = 0;
  Address start_of_stack = 0;
};
ThreadStat read_stat(ThreadId pid, ThreadId thread);
std::vector<ThreadId> list_processes();
std::vector<std::int64_t> numbers_in_folder(const std::string& path);
/// A thread through which the process's files can be reached. Once the main thread has exited, its own entries are
/// empty.
ThreadId live_thread_of(ThreadId pid);
bool has_ended(ThreadId pid);
std::multimap<ThreadId, ThreadId> children_by_parent();
/// The target of a link under /proc/PID; empty if it cannot be read.
std::string read_proc_link(ThreadId pid, const std::string& name);
/// Whether it sees other files than this process does, as in a container.
bool has_own_root(ThreadId pid);

}  // namespace inquest
