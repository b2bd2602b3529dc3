#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/failed_input.h"
#include "model/frame.h"

namespace inquest {

/// What a thread is doing, the most noteworthy first.
enum class Activity : std::uint8_t { lock, mpi, join, running, unknown, io, condition, sleep };

std::string_view activity_name(Activity activity);

/// One process at one moment.
struct Source {
  /// The path as given, with the host or rank added if the file has several processes.
  std::string name;
  /// A short name for lists: its rank, its host, or its file.
  std::string label;
  std::string host;
  std::optional<std::int64_t> rank;
};

/// A thread that is blocked on a lock, or on another thread.
struct Wait {
  enum class Kind : std::uint8_t { mutex, rwlock, join };
  enum class Holder : std::uint8_t { thread, exited, readers, other_process, not_shown };

  ThreadId thread = 0;
  Kind kind = Kind::mutex;
  Address address = 0;
  /// The variable that holds the lock, if it has a name.
  std::string name;
  Holder holder = Holder::not_shown;
  ThreadId owner = 0;
  /// A wait with a timeout ends by itself, so it cannot be part of a deadlock.
  bool timed = false;
  /// The program's function and line that requested the lock.
  std::string site;
};

/// "mutex accounts+0x28", "rwlock 0x7f10", "the end of thread 12".
std::string wait_target(const Wait& wait);

struct Deadlock {
  std::size_t source = 0;
  /// Each thread waits for the next, and the last for the first.
  std::vector<Wait> cycle;
  std::vector<ThreadId> queued;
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
};

struct StackGroup {
  std::vector<Frame> frames;
  Activity activity = Activity::unknown;
  /// The MPI call that the threads are in, if any.
  std::string mpi_call;
  std::string incomplete;
  std::vector<ThreadReference> threads;
  /// In a comparison, how many of the threads are from the first input.
  std::size_t before = 0;
};

struct Outlier {
  std::size_t source = 0;
  std::string reason;
};

struct FoldedStacks {
  std::vector<Source> sources;
  /// The first name is empty, for threads without one.
  std::vector<std::string> thread_names;
  std::size_t threads = 0;
  std::size_t filtered_out = 0;
  /// Most threads first.
  std::vector<StackGroup> groups;
  std::vector<Deadlock> deadlocks;
  std::vector<ContendedLock> locks;
  std::vector<Outlier> outliers;
  bool is_comparison = false;
  std::size_t skipped = 0;
  std::vector<FailedInput> failed;
};

}  // namespace inquest
