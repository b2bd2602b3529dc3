#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "logs/headlines.h"
#include "logs/learned_prefixes.h"
#include "logs/writer_table.h"

namespace inquest {

/// A line, with the writers that its prefixes lead to.
struct RoutedLine {
  struct Level {
    LogWriter* writer = nullptr;
    /// The number of prefixes, and what follows them.
    std::size_t depth = 0;
    std::string_view rest;
  };

  std::string_view text;
  std::vector<LinePrefix> prefixes;
  /// From the writer without a prefix to the line's own.
  std::vector<Level> levels;
};

/// Sees each line after its writer's parser has.
class LineObserver {
 public:
  virtual ~LineObserver() = default;
  /// Called first for a line that announces a crash.
  virtual void on_headline(const RoutedLine& line, const Headline& headline) = 0;
  virtual void on_line(const RoutedLine& line, bool is_of_stack, bool starts_stack) = 0;
};

/// Unpacks each line, strips its prefixes, and sends the rest to the parser for the process that wrote it.
class LineRouter {
 public:
  /// Without an observer, a headline only ends its writer's listing.
  LineRouter(LogSink& sink, UnreadLines& unread, LineObserver* observer);

  [[gnu::always_inline]] void take(std::string_view line) {
    // Most lines of a large log are numbered frames that have been seen before.
    const bool is_bare_frame = line.starts_with('#') && !is_space(line.back()) && observer_ == nullptr;
    const std::uint64_t hash = is_bare_frame ? hash64(line) : 0;
    const bool is_taken = is_bare_frame ? unprefixed_.parser.take_known_frame(hash)
                                        : observer_ == nullptr && document_.empty() &&
                                              (line.empty() || unprefixed_.parser.take_debuggers_line(line));
    if (!is_taken) take_new(line, hash);
  }
  /// Whether it is in the middle of a JSON text.
  bool is_in_document() const { return !document_.empty(); }
  void finish();

 private:
  void take_new(std::string_view line, std::uint64_t hash);
  bool take_document_line(std::string_view line);
  void take_all(std::string_view lines, int nesting);
  void take_unpacked(std::string_view line, int nesting);
  bool take_record(std::string_view content);
  void announce(std::string_view line, const Headline& headline);
  /// A line is held at most once, or two lines could release each other for ever.
  void route(std::string_view line, bool was_held = false);
  void start_line(std::string_view line);
  bool take_next_prefix(std::string_view& rest);
  bool may_be_last_writer() const;
  LogWriter& adopt_last_writer();
  LogWriter* find_writer(std::string_view content);
  bool offer(LogWriter& writer, std::string_view content);

  LogSink& sink_;
  UnreadLines& unread_;
  LineObserver* observer_;
  std::string_view record_mark_;
  WriterTable writers_;
  LogWriter& unprefixed_;
  LearnedPrefixes learned_;
  HeadlineFinder headlines_;
  /// The current line, and its prefixes as a key for `writers_`.
  RoutedLine line_;
  std::string key_;
  LogWriter* last_writer_ = nullptr;
  /// For how many more lines a prefix that differs only in its numbers is taken for that of the last headline.
  int lines_of_headline_ = 0;
  std::string last_phrase_;
  /// journalctl indents the later lines of a message by the width of the first one's prefix.
  std::string journal_prefix_;
  std::string document_;
};

}  // namespace inquest
