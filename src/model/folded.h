#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/failed_input.h"
#include "model/frame.h"
#include "model/wait.h"

namespace inquest {

/// What a thread is doing, the most noteworthy first.
enum class Activity : std::uint8_t { lock, mpi, join, running, unknown, io, condition, sleep };

std::string_view activity_name(Activity activity);
/// `state` is the kernel's letter for a live thread, or 0.
std::string_view activity_in_words(Activity activity, char state);

/// One process at one moment.
struct Source {
  /// The path as given, with the host or rank added if the file has several processes.
  std::string name;
  /// A short name for lists: its rank, its host, or its file.
  std::string label;
  std::string host;
  std::optional<std::int64_t> rank;
  /// Of a rank that was sampled: whether it stayed in one call.
  std::optional<bool> no_progress;
};

/// "rank 3 (on node07)", or the label of a process that is no rank.
std::string process_in_words(const Source& source);

struct Deadlock {
  /// That of the cycle's first thread.
  std::size_t source = 0;
  /// Each thread waits for the next, and the last for the first.
  std::vector<Wait> cycle;
  std::vector<ThreadId> queued;
};

/// Waits that nothing is left to end, where no cycle of recorded owners shows why.
struct Stall {
  std::size_t source = 0;
  std::vector<Wait> waits;
  std::string reason;
  /// A time limit may end it.
  bool may_end = false;
};

/// A thread or a rank that holds the others up.
struct Culprit {
  /// A missing rank has none.
  std::optional<std::size_t> source;
  std::optional<std::int64_t> rank;
  std::optional<ThreadId> thread;
  std::string site;
  std::string reason;
};

/// A thread that waits only because of a deadlock or a culprit.
struct Victim {
  Wait wait;
  bool is_of_deadlock = false;
  /// An index into the deadlocks, or else into the culprits.
  std::size_t cause = 0;
};

struct RollCall {
  /// The size that the launcher gave the job.
  std::optional<std::int64_t> expected;
  std::vector<std::int64_t> missing;
  std::vector<std::int64_t> stopped;
  std::vector<std::int64_t> uninterruptible;
};

/// What the wait-for graph of all the processes shows.
struct Hang {
  /// "3 ranks in MPI_Allreduce, 3 in MPI_Barrier".
  std::string summary;
  std::vector<Deadlock> deadlocks;
  std::vector<Stall> stalls;
  std::vector<Culprit> culprits;
  std::vector<Victim> victims;
  RollCall ranks;
  /// From the samples: true if a rank left the call that it waited in, and false if every rank stayed in one.
  std::optional<bool> do_ranks_move;

  bool is_deadlocked() const { return !deadlocks.empty() || std::ranges::count(stalls, false, &Stall::may_end) > 0; }
  bool has_cause() const { return is_deadlocked() || !culprits.empty(); }
};

/// A lock and all the threads that wait for it.
struct ContendedLock {
  std::size_t source = 0;
  Wait first;
  std::vector<ThreadId> waiters;
};

struct ThreadReference {
  std::optional<ThreadId> id;
  /// Indexes into the sources and the thread names.
  std::uint32_t source = 0;
  std::uint32_t name = 0;
  /// Known only if a live process was sampled more than once.
  std::optional<bool> stuck;
  std::optional<bool> no_progress;
  bool holds_gil = false;
  /// One more than an index into the waits; 0 if it has none.
  std::uint32_t wait = 0;
};

struct StackGroup {
  std::vector<Frame> frames;
  Activity activity = Activity::unknown;
  /// The MPI call that the threads are in, if any.
  std::string mpi_call;
  /// The kernel's letter for the state of live threads; else 0.
  char state = 0;
  std::string incomplete;
  std::vector<ThreadReference> threads;
  /// In a comparison, how many of the threads are from the first input.
  std::size_t before = 0;
};

struct Outlier {
  std::size_t source = 0;
  std::string reason;
};

struct FoldedStacks : Hang {
  std::vector<Source> sources;
  /// The first name is empty, for threads without one.
  std::vector<std::string> thread_names;
  std::size_t threads = 0;
  std::size_t filtered_out = 0;
  /// Most threads first.
  std::vector<StackGroup> groups;
  std::vector<Wait> waits;
  std::vector<ContendedLock> locks;
  std::vector<Outlier> outliers;
  bool is_comparison = false;
  std::size_t skipped = 0;
  std::vector<FailedInput> failed;
};

}  // namespace inquest
