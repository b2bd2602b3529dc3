#include "stacks/listings.h"

#include <algorithm>
#include <span>
#include <unordered_set>

namespace inquest {

bool Listings::IdSet::insert(ThreadId id) {
  const auto block = static_cast<ThreadId>(id / ids_per_block);
  if (last_used_ == nullptr || last_used_->first != block) last_used_ = &*blocks_.try_emplace(block).first;
  auto bit = last_used_->second[id % ids_per_block];
  const bool is_new = !bit;
  bit = true;
  return is_new;
}

void Listings::IdSet::clear() {
  blocks_.clear();
  last_used_ = nullptr;
}

void Listings::add_stack(const LoggedStack& stack) {
  limits_.add_stacks(1);
  const ThreadRow thread{stack.id, table_.add_stack(stack.frames), table_.add_text(stack.name),
                         table_.add_text(stack.incomplete)};
  if (stack.is_headerless) {
    headerless_.push_back(thread);
  } else {
    add_thread(thread, stack);
  }
}

void Listings::add_thread(const ThreadRow& thread, const LoggedStack& stack) {
  // pstack prints nothing between processes; only its thread numbers restart. A larger number is a system thread id.
  constexpr std::int64_t max_thread_number = 1 << 16;
  const auto number = stack.number > max_thread_number ? std::nullopt : stack.number;
  const bool renumbered = number && *number < std::ssize(numbers_) && numbers_[*number];
  const bool is_other_tool = dialect_ != nullptr && !dialect_->is_related_to(*stack.dialect);
  if (is_other_tool || renumbered || (thread.id && !ids_.insert(*thread.id))) {
    close_open_listing();
    if (thread.id) ids_.insert(*thread.id);
  }
  if (number) {
    numbers_.resize(std::max<std::size_t>(numbers_.size(), *number + 1));
    numbers_[*number] = true;
  }
  dialect_ = stack.dialect;
  open_.threads.push_back(thread);
  if (stack.lock) {
    open_.waits.push_back({.thread = thread.id.value_or(0),
                           .kind = stack.lock->is_rwlock ? Wait::Kind::rwlock : Wait::Kind::mutex,
                           .address = stack.lock->address,
                           .name = stack.lock->name});
  }
}

/// One stack may be a truncated copy of the other, as from `bt 5`. Two tools agree only on the innermost address.
bool Listings::stacks_match(StackId a, StackId b, bool top_only) const {
  const std::vector<FrameId>& first = table_.stack(a);
  const std::vector<FrameId>& second = table_.stack(b);
  for (std::size_t i = 0; i < std::min({first.size(), second.size(), top_only ? 1 : SIZE_MAX}); ++i) {
    const FrameRow& x = table_.frame(first[i]);
    const FrameRow& y = table_.frame(second[i]);
    const bool same = x.frame.address && y.frame.address ? x.frame.address == y.frame.address
                                                         : x.plain_name == y.plain_name && x.offset == y.offset;
    if (!same) return false;
  }
  return true;
}

std::size_t Listings::frame_count(const ProcessRow& listing) const {
  std::size_t frames = 0;
  for (const ThreadRow& thread : listing.threads) frames += table_.stack(thread.stack).size();
  return frames;
}

const Listings::Index& Listings::last_index() {
  if (last_index_) return *last_index_;
  Index& index = last_index_.emplace(Index{.frames = frame_count(finished_.back())});
  for (const ThreadRow& thread : finished_.back().threads) index.stack_of[thread.id.value_or(-1)] = thread.stack;
  return index;
}

bool Listings::follows_other_tool() const {
  return last_dialect_ == nullptr || !last_dialect_->is_related_to(*dialect_);
}

bool Listings::repeats_last_listing() {
  const bool after_summary = last_dialect_ != nullptr && last_dialect_->is_summary;
  if (finished_.empty() || (finished_.size() == sealed_ && !after_summary)) return false;
  const auto& earlier = last_index().stack_of;
  std::size_t shared = 0;
  for (const ThreadRow& thread : open_.threads) {
    const auto same = thread.id ? earlier.find(*thread.id) : earlier.end();
    if (same == earlier.end()) continue;
    if (!stacks_match(same->second, thread.stack, follows_other_tool())) return false;
    ++shared;
  }
  return shared > 0 && shared == std::min(earlier.size(), open_.threads.size());
}

void Listings::close_open_listing() {
  if (open_.threads.empty()) return;
  if (repeats_last_listing()) {
    // Keep the more detailed of the two listings.
    const auto detail = [&](const ProcessRow& listing, std::size_t frames) {
      return std::pair(listing.threads.size(), follows_other_tool() ? 0 : frames);
    };
    repeated_stacks_ += std::min(open_.threads.size(), finished_.back().threads.size());
    if (detail(open_, frame_count(open_)) >= detail(finished_.back(), last_index().frames)) {
      finished_.back() = std::move(open_);
      last_index_.reset();
    }
    sealed_ = std::min(sealed_, finished_.size() - 1);
  } else {
    limits_.add_process();
    open_.threads.shrink_to_fit();
    finished_.push_back(std::move(open_));
    last_index_.reset();
  }
  last_dialect_ = dialect_;
  open_ = {};
  ids_.clear();
  numbers_.clear();
}

void Listings::merge_headerless() {
  const auto depth = [&](const ThreadRow& thread) { return table_.stack(thread.stack).size(); };
  const bool has_listing = finished_.size() > sealed_;
  if (has_listing) std::erase_if(headerless_, [&](const ThreadRow& thread) { return depth(thread) == 1; });
  if (headerless_.empty()) return;
  std::stable_sort(headerless_.begin(), headerless_.end(),
                   [&](const auto& a, const auto& b) { return depth(a) > depth(b); });
  std::vector<ThreadRow> kept;
  std::unordered_set<StackId> listed;
  for (const ThreadRow& thread : has_listing ? std::span(finished_.back().threads) : std::span<ThreadRow>()) {
    if (depth(thread) > 0) listed.insert(thread.stack);
  }
  // People type `bt` only a few times. After that many searches, only an exact copy counts as a repeat.
  int searches_left = 100;
  std::unordered_set<StackId> seen;
  for (const ThreadRow& thread : headerless_) {
    const auto same = [&](StackId other) { return stacks_match(other, thread.stack, false); };
    if (depth(thread) == 1 && !kept.empty()) continue;
    if (!seen.insert(thread.stack).second || listed.contains(thread.stack) ||
        (searches_left-- > 0 && std::ranges::any_of(listed, same))) {
      ++repeated_stacks_;
    } else {
      kept.push_back(thread);
    }
  }
  headerless_.clear();
  if (kept.empty()) return;
  if (!has_listing) {
    limits_.add_process();
    finished_.emplace_back();
  }
  last_index_.reset();
  finished_.back().threads.insert(finished_.back().threads.end(), kept.begin(), kept.end());
}

void Listings::end_listing() {
  close_open_listing();
  // A single frame is the current frame, which gdb prints when it opens a core or attaches. It is not a stack.
  const bool only_current_frame =
      finished_.size() == sealed_ && headerless_.size() == 1 && table_.stack(headerless_[0].stack).size() == 1;
  if (only_current_frame) headerless_.clear();
  merge_headerless();
  sealed_ = finished_.size();
}

void Listings::move_to(std::vector<ProcessRow>& processes) {
  for (std::size_t i = 0; i < finished_.size(); ++i) {
    finished_[i].source = source_;
    if (finished_.size() > 1) finished_[i].source.label += fmt::format("#{}", i + 1);
    processes.push_back(std::move(finished_[i]));
  }
}

}  // namespace inquest
