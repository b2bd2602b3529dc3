#pragma once

#include <array>
#include <string>
#include <unordered_map>

#include "base/hash.h"
#include "logs/frames.h"
#include "stacks/logs/listings.h"

namespace inquest {

/// Remembers what each frame's text was read as, since a log repeats a few frames a great many times.
class FrameCache {
 public:
  struct Entry {
    FrameId id = 0;
    bool takes_lock = false;
    /// It ends with its file or module, so no further line can belong to it.
    bool is_complete = false;
  };

  explicit FrameCache(ThreadTable& table) : table_(table) {}
  std::optional<Entry> read(std::string_view rest, bool says_frame);

  /// A whole line that was lately read as a complete frame. Most lines are one, and then need no parsing at all.
  struct KnownLine {
    std::uint64_t hash = 0;
    std::int32_t number = 0;
    FrameId id = 0;
  };
  KnownLine& slot_for(std::uint64_t line_hash) { return known_lines_[line_hash % known_lines_.size()]; }

 private:
  ThreadTable& table_;
  std::unordered_map<std::uint64_t, Entry> by_text_;
  std::array<KnownLine, 4096> known_lines_;
};

/// The lines of one writer in a log: the whole file, or one rank or host of it.
class LogChannel {
 public:
  LogChannel(ThreadTable& table, FrameCache& cache, LogLimits& tally)
      : snapshots(table, tally), table_(table), cache_(cache) {}

  /// Whether the line, without indentation, could be the first that a writer's channel takes.
  static bool can_start_with(std::string_view content);

  /// Takes the line if it is a header, a frame or a marker.
  bool take(std::string_view content);
  /// The quick way for the usual line: a numbered frame that has been seen before.
  bool take_known_frame(std::string_view content) {
    const std::uint64_t hash = hash64(content);
    const FrameCache::KnownLine known = cache_.slot_for(hash);
    if (known.hash != hash || hash == 0) return false;
    begin_frame(known.number, false);
    frames_.push_back(known.id);
    return true;
  }
  /// Offers any other line, which may be the rest of a wrapped frame.
  void take_other(std::string_view line);
  void finish();

  Listings snapshots;
  std::size_t not_understood = 0;

 private:
  void start_thread(const ThreadHeader& header, bool has_header);
  void end_thread();
  void begin_frame(std::int64_t number, bool is_own_trace) {
    if (!pending_.empty()) flush_pending();
    if (!in_thread_ || number <= last_number_ || dialect_ == Dialect::signal_handler)
      start_thread({.id = current_thread_}, is_own_trace);
    last_number_ = number;
  }
  bool take_numbered(std::string_view content);
  bool take_plain_frame(std::string_view content);
  void flush_pending();

  ThreadTable& table_;
  FrameCache& cache_;
  bool in_thread_ = false;
  bool has_header_ = false;
  Dialect dialect_ = Dialect::numbered;
  ThreadRow thread_;
  std::optional<std::int64_t> thread_number_;
  std::vector<FrameId> frames_;
  std::int64_t last_number_ = -1;
  std::optional<Wait> wait_;
  std::optional<ThreadId> current_thread_;
  std::optional<Address> next_address_;
  /// The "PC:" line of glog and Abseil.
  std::optional<FrameId> interrupted_at_;
  /// A numbered frame is held until the next line shows whether it was wrapped.
  std::string pending_;
  bool pending_says_frame_ = false;
  int pending_lines_ = 0;
  /// Of the line that it came from; 0 once another has been added to it.
  std::uint64_t pending_hash_ = 0;
};

}  // namespace inquest
