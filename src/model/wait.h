#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/process.h"

namespace inquest {

/// What one thread waits for. Saved stacks hold the values of these enums, so add to them only at the end.
struct Wait {
  enum class Kind : std::uint8_t {
    mutex,
    rwlock,
    join,
    guard,
    once,
    stdio,
    loader,
    malloc,
    libc_lock,
    gil,
    python_rlock,
    /// A lock that records no owner; `label` says whose kind it is.
    ownerless_lock,
    spin_lock,
    barrier,
    future,
    condition,
    file_lock,
    pipe,
    socket,
    child,
    /// These four are calls of MPI or of PyTorch, whose name is `label`.
    send,
    receive,
    collective,
    requests,
  };
  enum class Holder : std::uint8_t {
    thread,
    exited,
    readers,
    /// `owner` is a thread of another process.
    other_process,
    /// Any thread of this process could end the wait.
    not_shown,
    /// `owner` was a thread of the process that this one was forked from.
    forked,
    /// Any of `processes` could end the wait.
    processes,
    /// Something that is not known could end it.
    anyone,
  };
  /// What later samples showed.
  enum class Course : std::uint8_t { unknown, passing, same_call, never_returned };

  ThreadId thread = 0;
  Kind kind = Kind::mutex;
  Address address = 0;
  /// The lock's variable, the file, the other end of a socket, or the communicator; empty if it is not known.
  std::string name;
  Holder holder = Holder::not_shown;
  ThreadId owner = 0;
  /// A wait with a timeout ends by itself, so it cannot be part of a deadlock.
  bool timed = false;
  /// The program's function and line that asked for it.
  std::string site;
  std::string label;
  std::vector<ThreadId> processes;
  /// Of a message: the other rank, as the communicator numbers it, and the tag.
  std::optional<std::int64_t> peer;
  std::optional<std::int64_t> tag;
  Course course = Course::unknown;
  /// Of a thread that polls: where it goes when the wait ends. It is not saved.
  Address return_address = 0;
  /// An index into the sources, once the processes have been put together.
  std::size_t source = 0;

  bool is_between_ranks() const { return kind >= Kind::send; }
  bool is_for_lock() const { return (kind <= Kind::spin_lock && kind != Kind::join) || kind == Kind::file_lock; }
};

constexpr std::string_view world_communicator = "MPI_COMM_WORLD";

/// As in JSON.
std::string_view wait_kind_name(Wait::Kind kind);
/// "mutex accounts+0x28", "the end of thread 12", "a message with tag 42 from rank 1".
std::string wait_target(const Wait& wait);
/// "MPI_Barrier on io_comm".
std::string call_in_words(const Wait& wait);

}  // namespace inquest
