#include "stacks/listings.h"

#include <algorithm>
#include <span>
#include <unordered_set>
#include <utility>
#include "signature/function_name.h"

namespace inquest {

namespace {

/// The innermost method outside the JDK; empty for a stack of another language.
std::string java_site(const ThreadTable& table, StackId stack) {
  for (const FrameId id : table.stack(stack)) {
    const Frame& frame = table.frame(id).frame;
    if (frame.language != Language::java) break;
    if (!frame.function.starts_with("java.") && !frame.function.starts_with("jdk.") &&
        !frame.function.starts_with("sun."))
      return site_label(frame);
  }
  return {};
}

}  // namespace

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
  const ThreadRow thread{stack.id,
                         table_.add_stack(stack.frames),
                         table_.add_text(stack.name),
                         table_.add_text(stack.incomplete),
                         std::nullopt,
                         stack.activity};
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
                           .name = stack.lock->name,
                           .timed = stack.lock->is_timed,
                           .site = java_site(table_, thread.stack)});
  }
  for (const Address lock : stack.held_locks) lock_owners_[lock] = thread.id.value_or(0);
}

void Listings::add_lock_owner(Address lock, std::string_view thread_name) {
  if (lock_owners_.contains(lock)) return;
  const auto has_name = [&](const ThreadRow& thread) { return table_.text(thread.name) == thread_name; };
  const auto owner = std::ranges::find_if(open_.threads, has_name);
  if (std::ranges::count_if(open_.threads, has_name) == 1) lock_owners_[lock] = owner->id.value_or(0);
}

void Listings::name_lock_owners() {
  for (Wait& wait : open_.waits) {
    const auto owner = lock_owners_.find(wait.address);
    if (owner == lock_owners_.end() || owner->second == 0 || wait.thread == 0) continue;
    wait.holder = Wait::Holder::thread;
    wait.owner = owner->second;
  }
  lock_owners_.clear();
}

void Listings::name_listing(std::string_view name, std::optional<std::int64_t> rank) {
  // "Process 7:" under the heading "Rank 2" is that rank.
  if (heading_.rank && !rank) return;
  heading_ = {.label = std::string(name), .rank = rank};
  // The label is used within sentences.
  if (rank || name.starts_with("Process ")) heading_.label.replace(0, 1, to_lower(name.substr(0, 1)));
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
  if (finished_.empty() || dialect_->is_self_report || (finished_.size() == sealed_ && !after_summary)) return false;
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
  name_lock_owners();
  open_.source = heading_;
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
  const bool has_whole_stack =
      std::ranges::any_of(headerless_, [&](const ThreadRow& thread) { return depth(thread) > 1; });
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
    if (depth(thread) == 1 && (has_whole_stack || !kept.empty())) continue;
    if (!seen.insert(thread.stack).second || listed.contains(thread.stack) ||
        (searches_left-- > 0 && std::ranges::any_of(listed, same))) {
      ++repeated_stacks_;
    } else {
      kept.push_back(thread);
    }
  }
  headerless_.clear();
  add_headerless(kept, has_listing);
}

void Listings::add_headerless(const std::vector<ThreadRow>& threads, bool has_listing) {
  const auto is_main_thread = [&](const ThreadRow& thread) {
    return std::ranges::any_of(table_.stack(thread.stack),
                               [&](FrameId id) { return table_.frame(id).plain_name == "main"; });
  };
  bool has_main_thread = false;
  for (const ThreadRow& thread : threads) {
    // A process has one main thread, so a second one is another process's.
    const bool is_second_main = is_main_thread(thread) && std::exchange(has_main_thread, true);
    if (!std::exchange(has_listing, true) || is_second_main) {
      limits_.add_process();
      finished_.push_back({heading_});
    }
    last_index_.reset();
    finished_.back().threads.push_back(thread);
  }
}

void Listings::end_listing() {
  close_open_listing();
  // A single frame is the current frame, which gdb prints when it opens a core or attaches. It is not a stack.
  const bool only_current_frame =
      finished_.size() == sealed_ && headerless_.size() == 1 && table_.stack(headerless_[0].stack).size() == 1;
  if (only_current_frame) headerless_.clear();
  merge_headerless();
  // A debugger's banner stands between a heading and its listing.
  if (finished_.size() > sealed_) heading_ = {};
  sealed_ = finished_.size();
}

void Listings::move_to(std::vector<ProcessRow>& processes) {
  std::map<std::string, std::size_t> uses;
  for (const ProcessRow& listing : finished_) ++uses[listing.source.label];
  for (std::size_t i = 0; i < finished_.size(); ++i) {
    const Source heading = std::exchange(finished_[i].source, source_);
    Source& source = finished_[i].source;
    if (heading.rank) source.rank = heading.rank;
    if (!heading.label.empty()) source.label += (source.label.empty() ? "" : ":") + heading.label;
    if (uses[heading.label] > 1) source.label += fmt::format("#{}", i + 1);
    processes.push_back(std::move(finished_[i]));
  }
}

}  // namespace inquest
