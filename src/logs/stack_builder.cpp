#include "logs/stack_builder.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace inquest {

void StackBuilder::fail_as_too_deep() {
  fail("a stack is deeper than the limit of {} frames", with_commas(max_frames));
}

void StackBuilder::start(const Dialect& dialect, const ThreadHeader& header) {
  end();
  stack_.dialect = &dialect;
  stack_.is_headerless = false;
  stack_.id = header.id;
  stack_.number = header.number;
  stack_.name = header.name;
  stack_.incomplete.clear();
  // People put headers such as "Thread 1:" above gdb's frames, so any debugger's header accepts numbered frames.
  if (dialect.has_numbered_frames() || !dialect.is_self_report) last_number_ = -1;
}

void StackBuilder::start_without_header(const Dialect& dialect) {
  start(dialect, {.id = dialect.is_self_report ? std::nullopt : current_thread_});
  stack_.is_headerless = !dialect.is_self_report;
}

void StackBuilder::apply(const Dialect& dialect, const Marker& marker) {
  switch (marker.kind) {
    case Marker::Kind::ignored:
      break;
    case Marker::Kind::new_listing:
      end();
      writer_.end_listing();
      current_thread_.reset();
      break;
    case Marker::Kind::prompt:
      end();
      break;
    case Marker::Kind::frame_heading:
      if (stack_.dialect == nullptr || has_frames()) {
        start(dialect, {});
        stack_.is_headerless = true;
      } else if (stack_.dialect->has_numbered_frames()) {
        stack_.dialect = &dialect;
      }
      break;
    case Marker::Kind::unwinding_stopped:
      stack_.incomplete = marker.reason;
      break;
    case Marker::Kind::current_thread:
      current_thread_ = marker.thread;
      break;
  }
}

void StackBuilder::end() {
  if (stack_.dialect == nullptr) return;
  std::vector<FrameHandle>& frames = stack_.frames;
  if (interrupted_frame_ && std::ranges::find(frames, *interrupted_frame_) == frames.end()) {
    // The interrupted frame belongs just after the first one, which is the signal trampoline.
    frames.insert(frames.begin() + (frames.empty() ? 0 : 1), *interrupted_frame_);
  }
  // A debugger's header proves that a thread exists, even if it has no frames.
  if (!frames.empty() || (!stack_.is_headerless && !stack_.dialect->is_self_report)) writer_.add_stack(stack_);
  stack_.dialect = nullptr;
  frames.clear();
  stack_.lock.reset();
  last_number_ = closed;
  next_address_.reset();
  interrupted_frame_.reset();
}

void StackBuilder::add_unnumbered_frame(const Dialect& dialect, ParsedFrame parsed) {
  if (stack_.dialect == nullptr || !stack_.dialect->is_related_to(dialect) ||
      (parsed.is_interrupted_pc && has_frames()))
    start_without_header(dialect);
  if (const auto address = std::exchange(next_address_, parsed.caller_address)) parsed.frame.address = address;
  const FrameHandle frame = log_.add_frame(std::move(parsed.frame), std::move(parsed.offset));
  if (parsed.is_interrupted_pc) {
    interrupted_frame_ = frame;
  } else {
    add_frame(frame);
  }
}

void StackBuilder::add_lock(const Dialect& dialect, std::string_view text) {
  if (!stack_.lock) stack_.lock = dialect.parse_lock(text);
}

}  // namespace inquest
