#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "logs/dialect.h"
#include "logs/line_prefix.h"
#include "model/folded.h"

namespace inquest {

/// A sink's own number for a frame.
using FrameHandle = std::uint32_t;

/// One stack, as a log printed it.
struct LoggedStack {
  const Dialect* dialect = nullptr;
  /// A debugger printed it without a thread header: a plain `bt`, or the current frame.
  bool is_headerless = false;
  std::optional<ThreadId> id;
  /// The debugger's own thread number.
  std::optional<std::int64_t> number;
  std::string name;
  /// Innermost first.
  std::vector<FrameHandle> frames;
  /// Why the debugger stopped unwinding, if it did.
  std::string incomplete;
  /// From the innermost lock function that shows its lock.
  std::optional<LockArgument> lock;
  std::vector<Address> held_locks;
  std::optional<Activity> activity;
  bool is_crashing = false;
};

/// Receives the stacks of one writer: a rank, a host, or all lines without a prefix.
class WriterSink {
 public:
  virtual ~WriterSink() = default;
  virtual void add_stack(const LoggedStack& stack) = 0;
  /// Later stacks belong to another process or moment. It is also called at the end of the log.
  virtual void end_listing() = 0;
  /// A heading names the process whose listing follows.
  virtual void name_listing(std::string_view /*name*/, std::optional<std::int64_t> /*rank*/) {}
  /// A summary says that the open listing's thread of this name holds the lock.
  virtual void add_lock_owner(Address /*lock*/, std::string_view /*thread_name*/) {}
};

/// Receives what `parse_log` finds.
class LogSink {
 public:
  virtual ~LogSink() = default;

  /// Equal frames must get equal handles. The parser caches handles, so most repeated frames cause no call.
  virtual FrameHandle add_frame(ParsedFrame parsed) = 0;
  /// Whether the frame's function takes a lock, so that its arguments are worth reading.
  virtual bool takes_lock(FrameHandle frame) const = 0;
  /// The result must stay valid until parsing ends. The writer without a prefix comes first, with an empty source.
  virtual WriterSink& add_writer(const WriterFacts& facts) = 0;

  /// Lines that start with this mark, after any prefix, are not log text, and go to `add_record`. Empty for no mark.
  virtual std::string_view record_mark() const = 0;
  virtual void add_record(std::string_view line) = 0;
};

}  // namespace inquest
