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
  bool has_frames() const { return !stack_.frames.empty(); }

  void start(const Dialect& dialect, const ThreadHeader& header);
  void apply(const Dialect& dialect, const Marker& marker);
  void end();

  /// Call this before `add_frame` for each numbered frame. A number that does not rise starts a new stack.
  void expect_number(const Dialect& dialect, std::int64_t number) {
    if (number <= last_number_) start_without_header(dialect);
    last_number_ = number;
  }
  [[gnu::always_inline]] void add_frame(FrameHandle frame) {
    if (stack_.frames.size() == max_frames) fail_as_too_deep();
    stack_.frames.push_back(frame);
  }
  void add_unnumbered_frame(const Dialect& dialect, ParsedFrame parsed);
  /// Reads the lock from a frame's text, unless the stack already has one.
  void add_lock(const Dialect& dialect, std::string_view text);

 private:
  static constexpr std::size_t max_frames = 4'000'000;
  /// The value of `last_number_` when no numbered frame can join the open stack.
  static constexpr std::int64_t closed = INT64_MAX;

  [[noreturn]] static void fail_as_too_deep();
  void start_without_header(const Dialect& dialect);

  LogSink& log_;
  WriterSink& writer_;
  LoggedStack stack_;
  std::int64_t last_number_ = closed;
  std::optional<ThreadId> current_thread_;
  std::optional<Address> next_address_;
  std::optional<FrameHandle> interrupted_frame_;
};

}  // namespace inquest
