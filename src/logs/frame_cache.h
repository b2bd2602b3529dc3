#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "logs/log_sink.h"

namespace inquest {

/// Parses each distinct numbered frame once, because a log repeats a few frames a great many times.
class FrameCache {
 public:
  struct Entry {
    FrameHandle frame = 0;
    bool takes_lock = false;
    bool may_continue = false;
  };

  /// A whole line that was recently read as a complete frame. Most lines are, and then need no parsing at all.
  struct KnownLine {
    std::uint64_t hash = 0;
    const Dialect* dialect = nullptr;
    std::int32_t number = 0;
    FrameHandle frame = 0;
  };

  explicit FrameCache(LogSink& sink) : sink_(sink) {}

  /// The entry for a text with the same key that the dialect has already read.
  std::optional<Entry> find(const Dialect& dialect, std::string_view text) const;
  /// `is_joined` says that the text came from several lines. It must then be a whole frame, as the later lines may
  /// otherwise be prose.
  std::optional<Entry> read(const Dialect& dialect, std::string_view text, bool is_joined);

  const KnownLine* find_line(std::uint64_t hash) const {
    const KnownLine& known = known_lines_[hash % known_lines_.size()];
    return known.hash == hash && known.dialect != nullptr ? &known : nullptr;
  }
  void add_line(const KnownLine& line) { known_lines_[line.hash % known_lines_.size()] = line; }

 private:
  LogSink& sink_;
  std::unordered_map<std::uint64_t, Entry> by_key_;
  std::array<KnownLine, 4096> known_lines_;
};

}  // namespace inquest
