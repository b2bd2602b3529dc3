#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "logs/frame_cache.h"
#include "logs/stack_builder.h"
#include "logs/unread_lines.h"

namespace inquest {

/// The limit on a frame, with its wrapped lines, and on a thread header. The rest is ignored.
constexpr std::size_t max_frame_size = 64 << 10;

/// Holds a numbered frame until the next line shows whether the frame was wrapped.
class PendingFrame {
 public:
  PendingFrame(FrameCache& cache, UnreadLines& unread) : cache_(cache), unread_(unread) {}

  bool empty() const { return dialect_ == nullptr; }
  /// `line_hash` is the key for the cache of known lines, or 0 if the line is not to be cached. `cached` is the
  /// cache's entry for the line's text, if the caller has found one.
  void start(const Dialect& dialect, const NumberedLine& line, std::uint64_t line_hash,
             const std::optional<FrameCache::Entry>& cached);
  /// Appends the line, given with its indentation, if it is a wrapped part of the frame.
  bool extend(std::string_view line);
  /// Parses the frame, and adds it to the stack or to the unread lines.
  void flush_to(StackBuilder& stack);

 private:
  FrameCache& cache_;
  UnreadLines& unread_;
  const Dialect* dialect_ = nullptr;
  std::int64_t number_ = 0;
  std::uint64_t line_hash_ = 0;
  std::optional<FrameCache::Entry> cached_;
  std::string text_;
  std::size_t first_line_size_ = 0;
  int lines_ = 0;
};

}  // namespace inquest
