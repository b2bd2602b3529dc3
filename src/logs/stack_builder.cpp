#include "logs/stack_builder.h"

#include <algorithm>
#include <utility>

#include <array>
#include "base/error.h"
#include "base/text.h"

namespace inquest {
namespace {

/// It is the same in every process that runs the build.
std::string place_of(const ParsedFrame& parsed) {
  const Frame& frame = parsed.frame;
  return fmt::format("{} {} {} {}", frame.function, parsed.offset, frame.module_offset,
                     frame.address.value_or(0) & 0xfff);
}

}  // namespace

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
  stack_.activity = header.activity;
  stack_.is_crashing = header.is_crashing;
  has_header_ = true;
  is_repeat_ = false;
  ++stacks_started_;
  skipped_lines_ = 0;
  // People put headers such as "Thread 1:" above gdb's frames, so any debugger's header accepts numbered frames.
  if (dialect.has_numbered_frames() || !dialect.is_self_report) last_number_ = -1;
}

void StackBuilder::start_without_header(const Dialect& dialect) {
  const bool is_repeat = is_repeat_ && stack_.dialect != nullptr && stack_.dialect->is_related_to(dialect);
  start(dialect, {.id = dialect.is_self_report ? std::nullopt : current_thread_});
  is_repeat_ = is_repeat;
  has_header_ = false;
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
      if (!marker.reason.empty()) writer_.name_listing(marker.reason, marker.rank);
      break;
    case Marker::Kind::prompt:
      end();
      break;
    case Marker::Kind::frame_heading:
      if (stack_.dialect == nullptr || has_frames()) {
        start(dialect, {});
        stack_.is_headerless = !dialect.is_self_report;
      } else if (stack_.dialect->has_numbered_frames() || stack_.dialect->is_self_report) {
        stack_.dialect = &dialect;
      }
      break;
    case Marker::Kind::unwinding_stopped:
      stack_.incomplete = marker.reason;
      break;
    case Marker::Kind::current_thread:
      current_thread_ = marker.thread;
      break;
    case Marker::Kind::repeat:
      start(dialect, {});
      is_repeat_ = true;
      break;
    case Marker::Kind::activity:
      stack_.activity = marker.activity;
      is_timed_ = marker.is_timed;
      break;
    default:
      apply_to_locks(marker);
  }
}

void StackBuilder::apply_to_locks(const Marker& marker) {
  if (marker.kind == Marker::Kind::lock_named) named_lock_ = marker.lock;
  if (marker.kind == Marker::Kind::lock_owner) writer_.add_lock_owner(named_lock_, marker.reason);
  if (stack_.dialect == nullptr) return;
  if (marker.kind == Marker::Kind::lock_wanted) {
    stack_.lock = {
        .address = marker.lock, .name = fmt::format("{} {}", marker.reason, hex(marker.lock)), .is_timed = is_timed_};
    stack_.activity = Activity::lock;
  }
  // A thread in Object.wait() is still listed as holding the monitor that it gave up.
  if (marker.kind == Marker::Kind::lock_wanted || marker.kind == Marker::Kind::lock_released)
    released_lock_ = marker.lock;
  if (marker.kind == Marker::Kind::lock_held && marker.lock != released_lock_) stack_.held_locks.push_back(marker.lock);
}

void StackBuilder::end() {
  if (stack_.dialect == nullptr) return;
  if (last_frame_) commit_last_frame();
  std::vector<FrameHandle>& frames = stack_.frames;
  if (stack_.dialect->is_outermost_first) std::ranges::reverse(frames);
  if (interrupted_frame_ && std::ranges::find(frames, *interrupted_frame_) == frames.end()) {
    // The interrupted frame belongs just after the first one, which is the signal trampoline.
    frames.insert(frames.begin() + (frames.empty() ? 0 : 1), *interrupted_frame_);
  }
  // A debugger's header proves that a thread exists, even if it has no frames.
  const bool exists = !frames.empty() || (!stack_.is_headerless && !stack_.dialect->is_self_report);
  if (exists && !is_repeat_) writer_.add_stack(stack_);
  stack_.dialect = nullptr;
  frames.clear();
  stack_.lock.reset();
  last_number_ = closed;
  next_address_.reset();
  interrupted_frame_.reset();
  last_own_number_.reset();
  stack_.held_locks.clear();
  released_lock_ = 0;
  is_past_outermost_ = is_timed_ = false;
}

bool StackBuilder::starts_new_stack(const Dialect& dialect, const ParsedFrame& parsed) const {
  if (stack_.dialect == nullptr || !stack_.dialect->is_related_to(dialect)) return true;
  if (!has_frames()) return false;
  if (parsed.number && last_own_number_) return *parsed.number <= *last_own_number_;
  return parsed.is_interrupted_pc || parsed.starts_stack ||
         (dialect.is_self_report && (is_past_outermost_ || repeats_first_frame(parsed))) || has_lapsed();
}

/// Without symbols, nothing marks the end of a trace but the start of the next, which is in the same handler.
bool StackBuilder::repeats_first_frame(const ParsedFrame& parsed) const {
  if (!parsed.frame.address || has_header_ || place_of(parsed) != first_place_) return false;
  const bool follows_libc = last_frame_ && last_frame_->frame.module.starts_with("libc.");
  return skipped_lines_ > 0 || follows_libc || parsed.frame.address != first_address_;
}

bool StackBuilder::could_follow(const ParsedFrame& parsed) const {
  return !starts_new_stack(*stack_.dialect, parsed) && place_of(parsed) != first_place_;
}

void StackBuilder::commit_last_frame() {
  auto parsed = std::exchange(last_frame_, std::nullopt);
  if (parsed) add_frame(log_.add_frame(std::move(*parsed)));
}

void StackBuilder::add_unnumbered_frame(const Dialect& dialect, ParsedFrame parsed) {
  constexpr auto outermost = std::to_array<std::string_view>({"_start", "clone", "__clone", "clone3", "__clone3"});
  if (starts_new_stack(dialect, parsed)) {
    // The same code at another address is another process's.
    if (dialect.is_self_report && parsed.frame.address != first_address_ && place_of(parsed) == first_place_)
      apply(dialect, {Marker::Kind::new_listing});
    start_without_header(dialect);
  }
  if (!has_frames()) {
    first_place_ = place_of(parsed);
    first_address_ = parsed.frame.address;
  }
  const bool is_entry = last_frame_ && last_frame_->frame.function == "__libc_start_main";
  commit_last_frame();
  skipped_lines_ = 0;
  last_own_number_ = parsed.number;
  is_past_outermost_ =
      !dialect.is_outermost_first && (is_entry || std::ranges::count(outermost, parsed.frame.function) > 0);
  if (const auto address = std::exchange(next_address_, parsed.caller_address)) parsed.frame.address = address;
  if (parsed.is_interrupted_pc) {
    // glog gives 0 on a CPU whose registers it cannot read.
    if (parsed.frame.address != 0U) interrupted_frame_ = log_.add_frame(std::move(parsed));
  } else {
    last_frame_ = std::move(parsed);
  }
}

bool StackBuilder::extend_frame(std::string_view line) {
  return last_frame_ && stack_.dialect->extend_frame != nullptr && stack_.dialect->extend_frame(line, *last_frame_);
}

void StackBuilder::add_lock(const Dialect& dialect, std::string_view text) {
  if (!stack_.lock) stack_.lock = dialect.parse_lock(text);
}

}  // namespace inquest
