#pragma once

#include <deque>
#include <functional>
#include <list>
#include <string>
#include <vector>

#include "logs/line_router.h"

namespace inquest {

using CrashVisitor = std::function<void(LoggedCrash)>;

/// Joins the headlines, details and stacks in a stretch of a log into crashes.
class CrashAssembler final : public LogSink, public LineObserver {
 public:
  /// `latest` is as `CrashDraft::latest_time`.
  CrashAssembler(const CrashVisitor& visit, Time latest) : visit_(visit), latest_(latest) {}

  /// Call it before each line of the file is routed.
  void start_line(std::uint64_t number);
  bool has_open_crash() const { return !open_.empty(); }
  std::uint64_t lines_since_frame() const { return line_number_ - last_stack_line_; }
  /// A measure of the memory that it holds.
  std::size_t size() const { return frames_.size() + 8 * sinks_.size(); }
  /// Call it while the router still exists.
  void close_all();

 private:
  struct OpenCrash {
    CrashDraft draft;
    std::vector<const Dialect*> dialects;
    std::vector<CrashPart> parts;
    /// The headline's writer, and how many prefixes that line had.
    LogWriter* writer = nullptr;
    std::size_t depth = 0;
    /// A program may put its logger's prefix on the headline alone, so the frames can seem to be another writer's.
    std::vector<LogWriter*> stack_writers;
    int idle_lines = 0;
    /// Counts the unpacked lines.
    std::uint64_t last_active = 0;
    std::size_t frames = 0;
    std::size_t dropped_stacks = 0;

    bool has(CrashPart part) const;
    bool is_written_by(const LogWriter& other) const;
    bool is_continued_by(const Headline& headline, const CrashDraft& next) const;
  };
  using Crashes = std::list<OpenCrash>;

  struct StackSink final : WriterSink {
    explicit StackSink(const CrashAssembler& assembler) : owner(assembler) {}
    void add_stack(const LoggedStack& stack) override;
    void end_listing() override {}

    const CrashAssembler& owner;
    /// The crash that the writer's open stack is of.
    OpenCrash* crash = nullptr;
  };

  FrameHandle add_frame(ParsedFrame parsed) override;
  bool takes_lock(FrameHandle /*frame*/) const override { return false; }
  WriterSink& add_writer(const WriterFacts& /*facts*/) override { return sinks_.emplace_back(*this); }
  std::string_view record_mark() const override { return {}; }
  void add_record(std::string_view /*line*/) override {}
  void on_headline(const RoutedLine& line, const Headline& headline) override;
  void on_line(const RoutedLine& line, bool is_of_stack, bool starts_stack) override;

  OpenCrash& open(const RoutedLine& line);
  void read_handlers_words(CrashDraft& draft) const;
  void bind_stack(const RoutedLine& line);
  bool read_detail(OpenCrash& crash, const RoutedLine& line);
  void mark_active(OpenCrash& crash) const;
  void close_if(const std::function<bool(const OpenCrash&)>& should_close);

  const CrashVisitor& visit_;
  Time latest_;
  std::deque<LoggedFrame> frames_;
  std::deque<StackSink> sinks_;
  /// The newest is first.
  Crashes open_;
  std::deque<std::string> recent_lines_;
  std::uint64_t line_number_ = 0;
  std::uint64_t last_stack_line_ = 0;
  std::uint64_t lines_seen_ = 0;
  bool is_headline_ = false;
};

}  // namespace inquest
