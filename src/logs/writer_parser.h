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

  /// Takes the line if it is a frame, a header or a marker.
  [[gnu::always_inline]] bool take(std::string_view content) {
    if (content.front() != '#') return take_new_line(content, 0);
    // The hot path: a numbered frame that has been seen before.
    const std::uint64_t hash = hash64(content);
    const FrameCache::KnownLine* found = cache_.find_line(hash);
    if (found == nullptr) return take_new_line(content, hash);
    // Flushing can overwrite the cache entry.
    const FrameCache::KnownLine known = *found;
    flush();
    stack_.expect_number(*known.dialect, known.number);
    stack_.add_frame(known.frame);
    return true;
  }
  /// Takes any other line, with its indentation. It may be the rest of a wrapped frame.
  void take_other(std::string_view line);
  void finish();

 private:
  void flush() {
    if (!pending_.empty()) pending_.flush_to(stack_);
  }
  bool take_new_line(std::string_view content, std::uint64_t hash);
  bool take_numbered_frame(std::string_view content, std::uint64_t hash);
  bool take_header(const Dialect& dialect, std::string_view content);
  bool take_unnumbered_frame(const Dialect& dialect, std::string_view content);
  bool take_marker(const Dialect& dialect, std::string_view content);

  WriterSink& writer_;
  FrameCache& cache_;
  UnreadLines& unread_;
  StackBuilder stack_;
  PendingFrame pending_;
};

}  // namespace inquest
