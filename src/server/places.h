#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "server/http/exchange.h"

namespace inquest {

/// Lets so many threads do something at once. It is a lock: hold it with std::scoped_lock.
class Places {
 public:
  explicit Places(int count) : free_(count) {}

  /// Refuses rather than wait without end, so that a frozen store cannot gather every thread.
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
