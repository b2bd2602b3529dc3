#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/timed_semaphore.h"
#include "store/store.h"

namespace inquest {

/// Shares a store among threads.
class StorePool {
 public:
  using Action = std::function<void(Store&)>;

  /// Creates the store if it does not exist.
  explicit StorePool(std::string location);

  const std::string& location() const { return location_; }

  /// Gives `action` a connection of its own.
  void read(const Action& action);
  /// Writers take turns, and what they write has reached the disk when this returns.
  void write(const Action& action);
  /// For a change that takes many transactions. It has a connection of its own, so that uploads go on between them.
  void write_at_length(const Action& action);
  /// Never waits behind a long read or write.
  std::uint64_t revision();
  /// Throws if uploads cannot be stored. After a failed write, or on a nearly full disk, this tries a write of its own.
  void check_writable();

 private:
  void use(std::unique_ptr<Store>& store, const Action& action) const;

  std::string location_;
  TimedSemaphore writing_{1};
  std::unique_ptr<Store> writer_;
  std::atomic<bool> has_write_failed_ = false;
  std::mutex probing_;
  std::chrono::steady_clock::time_point next_probe_;
  TimedSemaphore writing_at_length_{1};
  TimedSemaphore watching_{1};
  std::unique_ptr<Store> watcher_;
  TimedSemaphore reading_{8};
  std::mutex idle_mutex_;
  std::vector<std::unique_ptr<Store>> idle_;
};

}  // namespace inquest
