#include "stacks/logs/log_channel.h"

#include <algorithm>

#include "base/text.h"
#include "stacks/activity.h"

namespace inquest {
namespace {

constexpr std::size_t longest_frame = 64 << 10;
/// Each further line has the whole frame examined again.
constexpr int max_lines_in_a_frame = 256;
constexpr std::size_t max_frames_in_a_stack = 4'000'000;

bool is_windbg_heading(std::string_view content) {
  return (content.starts_with("Child") || content.starts_with("# Child")) && contains(content, "RetAddr");
}

/// Whether a line that was not understood has the marks of a frame, perhaps behind a prefix of an unknown form.
bool looks_like_a_frame(std::string_view line) {
  const std::size_t hash = line.find('#');
  const auto numbered = hash == std::string_view::npos ? std::nullopt : split_numbered(line.substr(hash));
  return (numbered && numbered->rest.starts_with("0x")) ||
         (hash != std::string_view::npos && contains(line, "frame #"));
}

}  // namespace

std::optional<FrameCache::Entry> FrameCache::read(std::string_view rest, bool says_frame) {
  // An address and a name decide the frame, whatever its arguments. Without an address, the position is needed too.
  const std::size_t open = says_frame ? std::string_view::npos : rest.find('=');
  std::uint64_t key = hash64(rest.substr(0, open));
  if (open != std::string_view::npos && !rest.starts_with("0x"))
    key = key * 31 + hash64(rest.substr(rest.rfind(')') + 1));
  if (const auto known = by_text_.find(key); known != by_text_.end()) return known->second;

  auto parsed = parse_numbered_frame(rest, says_frame);
  if (!parsed) return std::nullopt;
  constexpr std::size_t max_remembered = 1 << 20;
  if (by_text_.size() > max_remembered) by_text_.clear();
  const bool is_complete = !says_frame && (parsed->frame.line > 0 || contains(rest, ") from "));
  // The key leaves out the position, so short lines could otherwise stand for a huge one.
  constexpr std::size_t longest_remembered_position = 1024;
  const bool remember = parsed->frame.file.size() + parsed->frame.module.size() <= longest_remembered_position;
  const FrameId id = table_.add_frame(std::move(parsed->frame));
  const Entry entry{id, is_lock_function(table_.frame(id).plain_name), is_complete};
  if (remember) by_text_[key] = entry;
  return entry;
}

bool LogChannel::can_start_with(std::string_view content) {
  return split_numbered(content) || parse_thread_header(content) || is_windbg_heading(content) ||
         parse_plain_frame(content, Dialect::signal_handler);
}

void LogChannel::start_thread(const ThreadHeader& header, bool has_header) {
  end_thread();
  in_thread_ = true;
  has_header_ = has_header;
  dialect_ = header.dialect;
  thread_number_ = header.number;
  thread_ = {.id = header.id, .name = table_.add_text(header.name)};
}

void LogChannel::end_thread() {
  flush_pending();
  if (!in_thread_) return;
  if (interrupted_at_ && std::count(frames_.begin(), frames_.end(), *interrupted_at_) == 0) {
    // Abseil leaves the interrupted frame out of the list; it belongs just above the signal's trampoline.
    frames_.insert(frames_.begin() + (frames_.empty() ? 0 : 1), *interrupted_at_);
  }
  thread_.stack = table_.add_stack(frames_);
  if (wait_) wait_->thread = thread_.id.value_or(0);
  if (!has_header_) {
    if (!frames_.empty()) snapshots.add_headless(thread_);
  } else if (!frames_.empty() || dialect_ != Dialect::signal_handler) {
    snapshots.add_thread(thread_, dialect_, thread_number_, wait_);
  }
  in_thread_ = false;
  frames_.clear();
  last_number_ = -1;
  wait_.reset();
  next_address_.reset();
  interrupted_at_.reset();
}

void LogChannel::flush_pending() {
  if (pending_.empty()) return;
  if (const auto entry = cache_.read(pending_, pending_says_frame_)) {
    frames_.push_back(entry->id);
    if (entry->is_complete && !entry->takes_lock && pending_hash_ != 0 && last_number_ <= INT32_MAX) {
      cache_.slot_for(pending_hash_) = {pending_hash_, static_cast<std::int32_t>(last_number_), entry->id};
    }
    const auto lock = entry->takes_lock && !wait_ ? parse_lock_argument(pending_) : std::nullopt;
    if (lock)
      wait_ = Wait{.kind = lock->is_rwlock ? Wait::Kind::rwlock : Wait::Kind::mutex,
                   .address = lock->address,
                   .name = std::string(lock->name)};
  } else {
    ++not_understood;
  }
  pending_.clear();
}

bool LogChannel::take_numbered(std::string_view content) {
  if (content.starts_with('#') && take_known_frame(content)) return true;
  const auto line = split_numbered(content);
  if (!line) return false;
  // Each of PyTorch's traces is an exception of its own, where a debugger's may be one thread again.
  begin_frame(line->number, line->says_frame && !line->rest.starts_with("0x"));
  pending_ = line->rest.substr(0, longest_frame);
  pending_says_frame_ = line->says_frame;
  pending_hash_ = line->says_frame ? 0 : hash64(content);
  pending_lines_ = 1;
  return true;
}

bool LogChannel::take_plain_frame(std::string_view content) {
  const bool is_pc = content.starts_with("PC:");
  const bool from_handler = is_pc || content.starts_with("@ ");
  auto parsed = parse_plain_frame(content, from_handler ? Dialect::signal_handler
                                           : in_thread_ ? dialect_
                                                        : Dialect::numbered);
  if (!parsed) return false;
  if (from_handler && (!in_thread_ || dialect_ != Dialect::signal_handler || (is_pc && !frames_.empty())))
    start_thread({Dialect::signal_handler}, true);
  if (dialect_ == Dialect::dr_watson) parsed->frame.address = std::exchange(next_address_, parsed->return_address);
  const FrameId id = table_.add_frame(std::move(parsed->frame), std::move(parsed->offset));
  if (is_pc) {
    interrupted_at_ = id;
  } else {
    frames_.push_back(id);
  }
  return true;
}

bool LogChannel::take(std::string_view content) {
  if (frames_.size() > max_frames_in_a_stack)
    fail("a stack is deeper than the limit of {} frames", with_commas(max_frames_in_a_stack));
  if (take_numbered(content)) return true;
  content = content.substr(0, longest_frame);
  if (const auto header = parse_thread_header(content)) {
    start_thread(*header, true);
  } else if (take_plain_frame(content)) {
    return true;
  } else if (starts_new_snapshot(content)) {
    finish();
    current_thread_.reset();
  } else if (content.starts_with("Backtrace stopped: ")) {
    flush_pending();
    thread_.incomplete = table_.add_text(content.substr(content.find(':') + 2));
  } else if (const auto current = parse_current_thread(content)) {
    current_thread_ = current;
  } else if (is_windbg_heading(content)) {
    if (!in_thread_ || !frames_.empty()) start_thread({Dialect::windbg}, false);
    if (dialect_ != Dialect::dr_watson) dialect_ = Dialect::windbg;
  } else if (content.starts_with("*** ") && dialect_ == Dialect::signal_handler) {
    if (!frames_.empty()) end_thread();
  } else if (content.starts_with("(gdb)") || content.starts_with("(lldb)") ||
             (dialect_ == Dialect::apple && content.starts_with("Thread "))) {
    end_thread();
  } else {
    return false;
  }
  return true;
}

void LogChannel::take_other(std::string_view line) {
  if (!pending_.empty() && !pending_says_frame_ && pending_.size() < longest_frame &&
      pending_lines_ < max_lines_in_a_frame && !line.starts_with("warning:") && continues_frame(pending_, line)) {
    // A tool indents what it wraps; a terminal breaks a line anywhere.
    if (is_space(line.front()) || line.starts_with("at ") || line.starts_with("from ") || pending_.ends_with(" in"))
      pending_ += ' ';
    pending_ += trim(line).substr(0, longest_frame);
    ++pending_lines_;
    pending_hash_ = 0;
    return;
  }
  flush_pending();
  if (looks_like_a_frame(line)) ++not_understood;
}

void LogChannel::finish() {
  end_thread();
  snapshots.seal();
}

}  // namespace inquest
