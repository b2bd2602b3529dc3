#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/scanner.h"
#include "model/folded.h"
#include "model/frame.h"
#include "model/process.h"

namespace inquest {

struct ThreadHeader {
  /// The system's thread id if the line has one, otherwise the tool's own number.
  std::optional<ThreadId> id;
  std::string_view name;
  /// The debugger's own thread number, which restarts in each process.
  std::optional<std::int64_t> number;
  /// What the tool says that the thread is doing.
  std::optional<Activity> activity;
  bool is_crashing = false;
};

/// A meaningful line that is neither a thread header nor a frame.
struct Marker {
  enum class Kind : std::uint8_t {
    /// Chatter that may appear anywhere, even inside a wrapped frame.
    ignored,
    /// The stacks that follow belong to another process, or to a later moment.
    new_listing,
    /// A debugger's prompt, which ends the open stack.
    prompt,
    /// The column heading above a stack's frames.
    frame_heading,
    /// The debugger could not finish the open stack; `reason` says why.
    unwinding_stopped,
    /// Later stacks without a header belong to `thread`.
    current_thread,
    /// The frames up to the next header were already listed.
    repeat,
    /// The open stack's thread is doing `activity`.
    activity,
    /// That thread waits for, holds or has given up the lock at `lock`, whose type is `reason`.
    lock_wanted,
    lock_held,
    lock_released,
    /// A summary names the lock at `lock`, and then its owner, whose name is `reason`.
    lock_named,
    lock_owner,
  };

  Kind kind = Kind::ignored;
  /// For a new listing: the name of its process, if the line gives one.
  std::string_view reason;
  std::optional<ThreadId> thread;
  std::optional<std::int64_t> rank;
  Activity activity = Activity::unknown;
  bool is_timed = false;
  Address lock = 0;
};

/// "#3  TEXT" or "frame #3: TEXT".
struct NumberedLine {
  std::int64_t number = 0;
  /// True for the second form.
  bool has_frame_word = false;
  std::string_view text;

  bool has_address() const { return text.starts_with("0x"); }
  /// `text` without the address, if there is one, and the spaces after it.
  std::string_view after_address() const {
    Scanner rest(text);
    if (rest.skip("0x")) rest.hex_digits();
    rest.skip_spaces();
    return rest.rest();
  }
};

struct ParsedFrame {
  Frame frame;
  /// The offset within the function, in hex. It tells frames apart in dialects that print no address.
  std::string offset;
  /// The module as it was printed.
  std::string module_path;
  std::string build_id;
  /// The frame's number, in dialects that number frames without a "#".
  std::optional<std::int64_t> number;
  /// Only a stack's first frame has this form.
  bool starts_stack = false;
  /// The line's form is too common to be taken for a frame outside a stack of its dialect.
  bool needs_open_stack = false;
  /// The address of the next frame, in dialects that print return addresses.
  std::optional<Address> caller_address;
  /// The line names the interrupted instruction, which the list of frames may or may not repeat.
  bool is_interrupted_pc = false;
  /// The next line could be a further part of this frame.
  bool may_continue = false;
  /// The text ends before a part that the tool always prints.
  bool is_truncated = false;
};

/// A lock that a thread waits for, as from a frame's arguments.
struct LockArgument {
  Address address = 0;
  std::string name;
  bool is_rwlock = false;
  bool is_timed = false;
};

/// A report may announce its crash in several lines, each with another part.
enum class CrashPart : std::uint8_t {
  /// It gives the program or the time, and is not yet a crash.
  preamble,
  /// The program says why it is about to die.
  cause,
  signal,
  /// The kernel or a supervisor saw a process die. No stack follows.
  observation,
};

struct CrashDraft;

/// How one tool prints stacks and crashes. Each file in dialects/ defines one, and dialect_table.cpp lists them.
/// Every hook is optional. Lines come without prefix or indentation, unless a hook says otherwise.
struct Dialect {
  /// For messages.
  std::string_view name;
  /// Stacks of dialects with the same family can share a listing. Empty for a dialect that is on its own.
  std::string_view family;
  /// The program printed the stack itself, for a crash or an exception. Such a stack needs no header, and is never a
  /// debugger's repeat of another.
  bool is_self_report = false;
  /// The listing may be followed by a debugger's listing of the same process.
  bool is_summary = false;
  /// As in Python's "most recent call last".
  bool is_outermost_first = false;

  /// The first characters of its headers, markers and unnumbered self-report frames. The hooks for those lines are not
  /// called for other lines, which keeps large logs fast. Empty means any character.
  std::string_view initials;
  std::optional<ThreadHeader> (*parse_header)(std::string_view line) = nullptr;
  std::optional<Marker> (*parse_marker)(std::string_view line) = nullptr;
  /// Whether the line ends an open stack of this dialect.
  bool (*ends_stack)(std::string_view line) = nullptr;

  /// A quick test of the line's form, for dialects that number their frames with "#".
  bool (*claims_numbered)(const NumberedLine& line) = nullptr;
  /// Gets the text of a claimed numbered line. In other dialects it gets each line of an open stack, and in a
  /// self-report any line.
  std::optional<ParsedFrame> (*parse_frame)(std::string_view text) = nullptr;
  /// For unnumbered frames of two lines. Returns whether the line belongs to `last`, the frame before it.
  bool (*extend_frame)(std::string_view line, ParsedFrame& last) = nullptr;

  /// Whether `line`, with its indentation, is a wrapped part of the numbered frame whose text so far is `frame`.
  bool (*continues_frame)(std::string_view frame, std::string_view line) = nullptr;
  /// A hash of the parts of a numbered frame's text that identify it. The default is the whole text.
  std::uint64_t (*frame_key)(std::string_view text) = nullptr;
  /// Gets the text of a numbered frame whose function takes a lock.
  std::optional<LockArgument> (*parse_lock)(std::string_view text) = nullptr;

  /// Texts, separated by "|", that make a line worth a look for a crash. Only the lines near one are parsed. Each has
  /// at least 7 characters, or else has "#" for any digit.
  std::string_view crash_phrases;
  /// Gets a line that has one of those phrases, split where the phrase starts. If it announces a crash, this adds what
  /// it says to `crash`, and leaves in `before` only what another program put in front of the line.
  std::optional<CrashPart> (*parse_headline)(std::string_view& before, std::string_view text,
                                             CrashDraft& crash) = nullptr;
  /// Gets each later line of a crash that this dialect announced. Returns whether the line is part of the report.
  bool (*read_detail)(std::string_view line, CrashDraft& crash) = nullptr;
  /// Called when the report has ended. Returns false if it was not a crash after all.
  bool (*finish_crash)(CrashDraft& crash) = nullptr;

  bool has_numbered_frames() const { return claims_numbered != nullptr; }
  bool has_unnumbered_frames() const { return parse_frame != nullptr && !has_numbered_frames(); }
  bool is_related_to(const Dialect& other) const {
    return this == &other || (!family.empty() && family == other.family);
  }
};

}  // namespace inquest
