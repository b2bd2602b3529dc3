#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <future>
#include <span>
#include <vector>

#include "store/store.h"

namespace inquest {

/// Called with the number of finished tasks and the total.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

/// Buffers cases and writes them a few times a second, so that a kill loses few and the store is seldom locked.
/// Another thread writes them, so that the workers do not wait for the store.
class Batch {
 public:
  explicit Batch(std::function<void(std::span<const EncodedCase>)> write) : write_(std::move(write)) {}

  void add(EncodedCase encoded) { cases_.push_back(std::move(encoded)); }
  /// Also writes whenever `tasks_left` has halved, so that little remains to be written when the workers finish.
  void start_writing_if_due(std::size_t tasks_left);
  /// Call this before a fork, or any other use of the store. It throws the error of a write that failed.
  void wait_for_write();
  void flush();

 private:
  std::function<void(std::span<const EncodedCase>)> write_;
  std::vector<EncodedCase> cases_;
  std::chrono::steady_clock::time_point due_;
  std::size_t due_at_tasks_left_ = SIZE_MAX;
  std::future<void> writing_;
};

}  // namespace inquest
