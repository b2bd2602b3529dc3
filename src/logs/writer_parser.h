#pragma once

#include <cstdint>
#include <string_view>

#include "base/hash.h"
#include "logs/pending_frame.h"

namespace inquest {

/// Classifies the lines of one writer (a rank, a host, or all lines without a prefix) by asking the dialects.
/// `content` is a line without its prefix and indentation, and is never empty.
class WriterParser {
 public:
  WriterParser(LogSink& log, WriterSink& writer, FrameCache& cache, UnreadLines& unread)
      : writer_(writer), cache_(cache), unread_(unread), stack_(log, writer), pending_(cache, unread) {}

  static bool can_start_stack(std::string_view content);
  /// A stricter test, for text that was not known to be the start of a line.
  static bool is_unmistakable(std::string_view content);
  /// Whether the line would be the open stack's next frame. Only a numbered one counts, unless the stack has a header.
  bool is_continued_by(std::string_view content) const;
  const StackBuilder& stack() const { return stack_; }

  /// Takes the line if it is a frame, a header or a marker.
  [[gnu::always_inline]] bool take(std::string_view content) {
    const std::uint64_t hash = content.front() == '#' ? hash64(content) : 0;
    return (hash != 0 && take_known_frame(hash)) || take_new_line(content, hash);
  }
  /// The hot path: a numbered frame whose line, with this hash, has been seen before.
  [[gnu::always_inline]] bool take_known_frame(std::uint64_t hash) {
    const FrameCache::KnownLine* found = cache_.find_line(hash);
    if (found == nullptr) return false;
    // Flushing can overwrite the cache entry.
    const FrameCache::KnownLine known = *found;
    flush();
    stack_.expect_number(*known.dialect, known.number);
    stack_.add_frame(known.frame);
    return true;
  }
  /// The next most common lines: a header or a marker of the debugger whose header came last.
  bool take_debuggers_line(std::string_view content);
  /// The rest of `take`. `hash` is 0 unless the line starts with "#".
  bool take_new_line(std::string_view content, std::uint64_t hash);
  /// Gets any other line, with its indentation. Returns whether it is the rest of a wrapped frame.
  bool take_other(std::string_view line);
  void end_stack();
  void end_listing();

 private:
  void flush() {
    if (!pending_.empty()) pending_.flush_to(stack_);
  }
  bool take_numbered_frame(std::string_view content, std::uint64_t hash);
  bool take_header(const Dialect& dialect, std::string_view content);
  bool take_unnumbered_frame(const Dialect& dialect, std::string_view content, bool is_open);
  bool take_marker(const Dialect& dialect, std::string_view content);

  WriterSink& writer_;
  FrameCache& cache_;
  UnreadLines& unread_;
  const Dialect* last_debugger_ = nullptr;
  StackBuilder stack_;
  PendingFrame pending_;
};

}  // namespace inquest
