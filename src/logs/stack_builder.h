#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "logs/log_sink.h"

namespace inquest {

/// Collects the frames of one writer's open stack, decides where the next stack starts, and sends each to the sink.
class StackBuilder {
 public:
  StackBuilder(LogSink& log, WriterSink& writer) : log_(log), writer_(writer) {}

  /// The dialect of the open stack; null if none is open.
  const Dialect* dialect() const { return stack_.dialect; }
  bool has_frames() const { return !stack_.frames.empty() || last_frame_; }
  bool has_header() const { return has_header_; }
  /// Whether a frame with this number would be the open stack's next.
  bool expects_number(std::int64_t number) const { return last_number_ != closed && number == last_number_ + 1; }
  /// Whether an unnumbered frame is more likely the open stack's next than the first of another process's.
  bool could_follow(const ParsedFrame& parsed) const;
  std::uint64_t stacks_started() const { return stacks_started_; }

  void start(const Dialect& dialect, const ThreadHeader& header);
  void apply(const Dialect& dialect, const Marker& marker);
  void end();

  /// Call this before `add_frame` for each numbered frame. A number that does not rise starts a new stack.
  void expect_number(const Dialect& dialect, std::int64_t number) {
    if (number <= last_number_ || last_frame_) start_without_header(dialect);
    last_number_ = number;
  }
  [[gnu::always_inline]] void add_frame(FrameHandle frame) {
    if (stack_.frames.size() == max_frames) fail_as_too_deep();
    stack_.frames.push_back(frame);
  }
  void add_unnumbered_frame(const Dialect& dialect, ParsedFrame parsed);
  /// Takes the line if it is the second of an unnumbered frame.
  bool extend_frame(std::string_view line);
  /// Counts a line that is not part of any stack.
  void skip_line() { ++skipped_lines_; }
  /// Whether the open stack's last line is so far back that a line of common form is no longer taken for a frame.
  bool has_lapsed() const { return dialect() != nullptr && dialect()->is_self_report && skipped_lines_ > max_gap; }
  /// Reads the lock from a frame's text, unless the stack already has one.
  void add_lock(const Dialect& dialect, std::string_view text);

 private:
  /// Other threads may write a few lines into the middle of a trace.
  static constexpr std::size_t max_gap = 8;
  static constexpr std::size_t max_frames = 4'000'000;
  /// The value of `last_number_` when no numbered frame can join the open stack.
  static constexpr std::int64_t closed = INT64_MAX;

  [[noreturn]] static void fail_as_too_deep();
  void start_without_header(const Dialect& dialect);
  bool starts_new_stack(const Dialect& dialect, const ParsedFrame& parsed) const;
  bool repeats_first_frame(const ParsedFrame& parsed) const;
  void commit_last_frame();
  void apply_to_locks(const Marker& marker);

  LogSink& log_;
  WriterSink& writer_;
  LoggedStack stack_;
  std::int64_t last_number_ = closed;
  std::optional<ThreadId> current_thread_;
  std::optional<Address> next_address_;
  std::optional<FrameHandle> interrupted_frame_;
  /// An unnumbered frame that the next line may extend.
  std::optional<ParsedFrame> last_frame_;
  std::optional<std::int64_t> last_own_number_;
  std::string first_place_;
  std::optional<Address> first_address_;
  bool has_header_ = false;
  bool is_repeat_ = false;
  bool is_past_outermost_ = false;
  bool is_timed_ = false;
  std::size_t skipped_lines_ = 0;
  std::uint64_t stacks_started_ = 0;
  Address released_lock_ = 0;
  Address named_lock_ = 0;
};

}  // namespace inquest
