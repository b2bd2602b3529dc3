#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "logs/line_prefix.h"
#include "logs/writer_parser.h"

namespace inquest {

/// A rank, a host or a process whose lines have a prefix of their own; or all lines without one.
struct LogWriter {
  /// Made by `append_to_key`.
  std::string key;
  WriterSink& sink;
  WriterParser parser;
  /// How many prefixes its last frame or header had.
  std::size_t depth = 0;
  /// From its last headline.
  std::optional<ThreadId> pid;
};

/// Finds the writer of a line by its prefixes.
class WriterTable {
 public:
  WriterTable(LogSink& sink, UnreadLines& unread) : sink_(sink), cache_(sink), unread_(unread) { add({}, {}); }

  LogWriter& unprefixed() { return writers_.front(); }
  std::deque<LogWriter>& all() { return writers_; }
  LogWriter* find(const std::string& key) const;
  LogWriter& add(const std::string& key, std::span<const LinePrefix> prefixes);
  /// Whether the key differs from the writer's in its numbers alone.
  static bool differs_in_numbers(const LogWriter& writer, const std::string& key);
  /// Learns that those numbers count lines or time, rather than telling writers apart.
  void ignore_differences(LogWriter& writer, const std::string& key);

 private:
  std::string without_ignored(const std::string& key) const;

  LogSink& sink_;
  FrameCache cache_;
  UnreadLines& unread_;
  std::deque<LogWriter> writers_;
  std::map<std::string, LogWriter*> by_key_;
  /// For a key without its numbers: which of them are ignored.
  std::map<std::string, std::vector<bool>> ignored_;
};

}  // namespace inquest
