#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/case.h"

namespace inquest {

/// A frame as a log printed it, with what helps to find its binary.
struct LoggedFrame : Frame {
  std::string module_path;
  std::string build_id;
  /// From the start of the function.
  std::optional<std::uint64_t> function_offset;
};

struct LoggedThread {
  std::optional<ThreadId> id;
  std::string name;
  /// Innermost first.
  std::vector<LoggedFrame> frames;
  /// Why the tool stopped unwinding, if it said.
  std::string incomplete;
};

/// The range is empty if the log does not give it.
struct LoggedModule : Range {
  std::string path;
  std::string build_id;
  std::string version;
};

/// The kernel names the mapping that held the program counter.
struct LoggedMapping : Range {
  std::string name;
  /// Of the program counter. Kernels before 6.3 do not print it.
  std::optional<std::uint64_t> file_offset;
};

struct LoggedTime {
  Time time = 0;
  /// The log gave no zone, so this machine's was assumed.
  bool is_local = false;
};

/// What a log says of one crash, before it is diagnosed. Empty strings mean "not said".
struct LoggedCrash {
  /// The names of the dialects that announced it.
  std::vector<std::string> reporters;
  /// The kernel or a supervisor saw the process die, and knows little of why.
  bool is_seen_from_outside = false;
  /// This reporter prints each crash several times.
  bool is_printed_repeatedly = false;
  /// The log has only a stack, whose frames must show whether it is a crash.
  bool is_unannounced = false;
  /// The process may have gone on, as after a data race.
  bool may_have_survived = false;
  /// The line that announced it, with its prefix.
  std::string headline;
  /// The nearest line before it that has a time stamp.
  std::string earlier_line;
  /// Counted from 1.
  std::uint64_t first_line = 0;
  std::uint64_t last_line = 0;

  Labels labels;
  std::optional<LoggedTime> time;
  /// For a crash with no time of its own: that of a line shortly before it.
  std::optional<Time> earlier_time;
  std::optional<ThreadId> pid;
  /// The process in the lines' prefix, which may be a wrapper.
  std::optional<ThreadId> writer_pid;
  std::string writer_program;
  std::optional<ThreadId> thread;
  /// The crashing thread's pthread_t.
  std::optional<Address> thread_pointer;
  /// A name or a path.
  std::string program;
  /// The name is a thread's or a service's, which may not be the program's.
  bool is_program_guessed = false;
  /// As `Architecture::name`.
  std::string architecture;
  std::optional<std::int64_t> cpu;

  std::optional<SignalInfo> signal;
  std::optional<Address> pc;
  std::optional<Address> sp;
  /// "read", "write" or "execute".
  std::string access;
  /// x86 refused an address or an alignment, and so reported no fault address.
  bool is_protection_fault = false;
  std::optional<LoggedMapping> code_mapping;
  /// The bytes round the program counter, which is at `code[pc_in_code]`.
  Bytes code;
  std::size_t pc_in_code = 0;

  /// Set where the reporter says why the process died.
  std::string mechanism;
  std::string message;
  /// As `BugIdentity::check`.
  std::string check;
  /// False if the stack says nothing of where the bug is, as when a managed heap is full.
  bool has_site = true;
  /// The function or the source line that the message names.
  LoggedFrame place;
  /// Sentences that only this reporter can give.
  std::vector<std::string> evidence;

  /// The crashing thread is first.
  std::vector<LoggedThread> threads;
  /// A signal handler printed that thread's stack, which therefore starts with the handler's own frames.
  bool is_printed_by_handler = false;
  std::vector<LoggedModule> modules;
  std::vector<std::string> warnings;
};

}  // namespace inquest
