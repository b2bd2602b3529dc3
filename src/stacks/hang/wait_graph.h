#pragma once

#include <map>
#include <optional>
#include <vector>

#include "stacks/thread_table.h"
#include "waits/paths.h"

namespace inquest {

struct ThreadAt {
  std::size_t source = 0;
  ThreadId id = 0;

  auto operator<=>(const ThreadAt&) const = default;
};

/// Who waits for whom, over threads, processes and ranks. A node is an index into `waits`.
class WaitGraph {
 public:
  /// The table must outlive the graph.
  explicit WaitGraph(const ThreadTable& threads);

  const ThreadTable& table;
  /// In order of source and thread.
  std::vector<Wait> waits;
  /// For each wait, the one thread that can end it, if that is known.
  std::vector<std::optional<ThreadAt>> targets;

  ThreadAt waiter(std::size_t node) const { return {waits[node].source, waits[node].thread}; }
  std::optional<std::size_t> wait_of(ThreadAt thread) const;
  /// The nodes of one process.
  std::pair<std::size_t, std::size_t> nodes_of(std::size_t source) const;
  /// Null if the process does not list the thread.
  const ThreadRow* row_of(ThreadAt thread) const;
  /// Whether the wait goes on until another thread ends it.
  bool lasts(std::size_t node) const;
  Paths paths(bool with_timed_waits) const;

  /// Whether every thread of the process waits, and only for that process or others like it.
  bool is_inert(std::size_t source) const { return is_inert_[source]; }
  /// The source of each rank. It is empty if two sources have the same rank, as two jobs or two moments would.
  const std::map<std::int64_t, std::size_t>& ranks() const { return ranks_; }
  /// The thread that is in a call between ranks, or else the main thread.
  ThreadAt leading_thread(std::size_t source) const;

 private:
  void gather_waits();
  void find_inert_processes();
  std::optional<std::size_t> process_beside(std::size_t source, ThreadId id) const;
  std::optional<ThreadAt> target_of(const Wait& wait) const;
  std::optional<ThreadAt> peer_of(const Wait& wait) const;

  std::map<std::int64_t, std::size_t> ranks_;
  /// The source of each live thread, by its host and id.
  mutable std::optional<std::map<std::pair<std::string_view, ThreadId>, std::size_t>> live_threads_;
  mutable std::map<std::size_t, std::map<ThreadId, const ThreadRow*>> rows_;
  std::vector<bool> is_inert_;
};

}  // namespace inquest
