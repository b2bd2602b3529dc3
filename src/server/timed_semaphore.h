#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "server/http/exchange.h"

namespace inquest {

/// A counting semaphore that is held with std::scoped_lock. std::counting_semaphore is not used, because libstdc++ 12's
/// loses wake-ups: its `release` wakes no waiter when the count is already positive.
class TimedSemaphore {
 public:
  explicit TimedSemaphore(int count) : free_(count) {}

  /// Gives up with status 503 after a timeout, so that a frozen store cannot tie up every thread.
  void lock() {
    std::unique_lock guard(mutex_);
    if (!freed_.wait_for(guard, std::chrono::seconds(60), [&] { return free_ > 0; }))
      throw Refusal(503, "the server is too busy", {{"Retry-After", "10"}});
    --free_;
  }

  void unlock() {
    const std::scoped_lock guard(mutex_);
    ++free_;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  int free_;
};

}  // namespace inquest
