#include "stacks/logs/listings.h"

#include <algorithm>
#include <span>

namespace inquest {

bool Listings::is_listed(ThreadId id) const {
  const auto block = ids_.find(id / ids_per_block);
  return block != ids_.end() && block->second[id % ids_per_block];
}

void Listings::add_thread(const ThreadRow& thread, Dialect dialect, std::optional<std::int64_t> number,
                          const std::optional<Wait>& wait) {
  tally_.add_stacks(1);
  // pstack prints nothing between processes; only its numbers start again. Some tools give the system's id there.
  constexpr std::int64_t highest_number = 1 << 16;
  if (number > highest_number) number.reset();
  const bool renumbered = number && *number < std::ssize(numbers_) && numbers_[*number];
  if (dialect != dialect_ || renumbered || (thread.id && is_listed(*thread.id))) end_listing();
  if (number) {
    numbers_.resize(std::max<std::size_t>(numbers_.size(), *number + 1));
    numbers_[*number] = true;
  }
  dialect_ = dialect;
  if (thread.id) ids_[*thread.id / ids_per_block].set(*thread.id % ids_per_block);
  listing_.threads.push_back(thread);
  if (wait) listing_.waits.push_back(*wait);
}

void Listings::add_headless(const ThreadRow& thread) {
  tally_.add_stacks(1);
  headless_.push_back(thread);
}

/// One may be the other cut short, as by `bt 5`. Two tools agree only on the innermost address.
bool Listings::agree(StackId a, StackId b, bool top_only) const {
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
  if (last_) return *last_;
  Index& index = last_.emplace(Index{.frames = frame_count(finished.back())});
  for (const ThreadRow& thread : finished.back().threads) index.stack_of[thread.id.value_or(-1)] = thread.stack;
  return index;
}

bool Listings::repeats_last_listing() {
  // coredumpctl prints its summary and then starts gdb on the same core.
  const bool after_summary = last_dialect_ == Dialect::coredumpctl;
  if (finished.empty() || (finished.size() == sealed_ && !after_summary)) return false;
  const auto& earlier = last_index().stack_of;
  std::size_t shared = 0;
  for (const ThreadRow& thread : listing_.threads) {
    const auto same = thread.id ? earlier.find(*thread.id) : earlier.end();
    if (same == earlier.end()) continue;
    if (!agree(same->second, thread.stack, last_dialect_ != dialect_)) return false;
    ++shared;
  }
  return shared > 0 && shared == std::min(earlier.size(), listing_.threads.size());
}

void Listings::end_listing() {
  if (listing_.threads.empty()) return;
  if (repeats_last_listing()) {
    const auto detail = [&](const ProcessRow& listing, std::size_t frames) {
      return std::pair(listing.threads.size(), last_dialect_ != dialect_ ? 0 : frames);
    };
    repeats += std::min(listing_.threads.size(), finished.back().threads.size());
    if (detail(listing_, frame_count(listing_)) >= detail(finished.back(), last_index().frames)) {
      finished.back() = std::move(listing_);
      last_.reset();
    }
    sealed_ = std::min(sealed_, finished.size() - 1);
  } else {
    tally_.add_process();
    listing_.threads.shrink_to_fit();
    finished.push_back(std::move(listing_));
    last_.reset();
  }
  last_dialect_ = dialect_;
  listing_ = {};
  ids_.clear();
  numbers_.clear();
}

void Listings::place_headless() {
  const auto depth = [&](const ThreadRow& thread) { return table_.stack(thread.stack).size(); };
  const bool has_listing = finished.size() > sealed_;
  if (has_listing) std::erase_if(headless_, [&](const ThreadRow& thread) { return depth(thread) == 1; });
  if (headless_.empty()) return;
  std::stable_sort(headless_.begin(), headless_.end(),
                   [&](const auto& a, const auto& b) { return depth(a) > depth(b); });
  std::vector<ThreadRow> kept;
  std::unordered_set<StackId> listed;
  for (const ThreadRow& thread : has_listing ? std::span(finished.back().threads) : std::span<ThreadRow>()) {
    if (depth(thread) > 0) listed.insert(thread.stack);
  }
  // A person types `bt` a few times. Further stacks must be equal to a listed one, which needs no search.
  int searches_left = 100;
  std::unordered_set<StackId> seen;
  for (const ThreadRow& thread : headless_) {
    const auto same = [&](StackId other) { return agree(other, thread.stack, false); };
    if (depth(thread) == 1 && !kept.empty()) continue;
    if (!seen.insert(thread.stack).second || listed.contains(thread.stack) ||
        (searches_left-- > 0 && std::ranges::any_of(listed, same))) {
      ++repeats;
    } else {
      kept.push_back(thread);
    }
  }
  headless_.clear();
  if (kept.empty()) return;
  if (!has_listing) {
    tally_.add_process();
    finished.emplace_back();
  }
  last_.reset();
  finished.back().threads.insert(finished.back().threads.end(), kept.begin(), kept.end());
}

void Listings::seal() {
  end_listing();
  // A lone frame is the one that gdb prints on opening or attaching, not a stack.
  const bool only_current_frame =
      finished.size() == sealed_ && headless_.size() == 1 && table_.stack(headless_[0].stack).size() == 1;
  if (only_current_frame) headless_.clear();
  place_headless();
  sealed_ = finished.size();
}

}  // namespace inquest
