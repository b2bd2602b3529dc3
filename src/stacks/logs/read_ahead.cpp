#include "stacks/logs/read_ahead.h"

namespace inquest {
namespace {

// A shorter log is done before a thread would pay for itself.
constexpr std::size_t long_log = 4 << 20;
constexpr std::size_t most_ready = 16;

}  // namespace

ReadAhead::~ReadAhead() {
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void ReadAhead::read_all() {
  std::exception_ptr failure;
  try {
    std::string copy;
    while (const auto block = reader_.next_block()) {
      copy = *block;
      std::unique_lock lock(mutex_);
      ready_.push_back(std::exchange(copy, {}));
      changed_.notify_all();
      // Waking for every block would cost more than reading it, and a block of one huge line fills the queue alone.
      const bool is_huge = block->size() > long_log;
      if (is_huge || ready_.size() >= most_ready)
        changed_.wait(lock, [&] { return ended_ || ready_.size() <= (is_huge ? 0 : most_ready / 2); });
      if (ended_) return;
      if (spare_.empty()) continue;
      copy = std::move(spare_.back());
      spare_.pop_back();
    }
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  failure_ = failure;
  ended_ = true;
  changed_.notify_all();
}

std::optional<std::string_view> ReadAhead::next_block() {
  if (!may_use_thread_ || bytes_read_ < long_log) {
    const auto block = reader_.next_block();
    bytes_read_ += block ? block->size() : 0;
    return block;
  }
  if (!thread_.joinable()) thread_ = std::thread([this] { read_all(); });
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return ended_ || !ready_.empty(); });
  if (ready_.empty() && failure_) std::rethrow_exception(failure_);
  if (ready_.empty()) return std::nullopt;
  std::string used = std::exchange(current_, std::move(ready_.front()));
  ready_.pop_front();
  if (used.capacity() < long_log) spare_.push_back(std::move(used));
  if (ready_.size() <= most_ready / 2) changed_.notify_all();
  return current_;
}

}  // namespace inquest
