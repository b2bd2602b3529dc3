#pragma once

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "base/file.h"

namespace inquest {

/// Shuts a socket down when its time is up. A timeout on each read cannot stop a peer that sends a byte now and then.
class SocketDeadline {
 public:
  explicit SocketDeadline(std::chrono::milliseconds time);
  SocketDeadline(const SocketDeadline&) = delete;
  SocketDeadline& operator=(const SocketDeadline&) = delete;
  ~SocketDeadline();

  void watch(int socket);
  bool has_passed() const { return std::chrono::steady_clock::now() >= end_; }

 private:
  std::chrono::steady_clock::time_point end_;
  std::mutex mutex_;
  std::condition_variable woken_;
  bool finished_ = false;
  /// A copy, so that its number cannot come to mean another file.
  File socket_;
  std::thread timer_;
};

/// While it lives, a write by this thread to a closed socket is an error rather than the end of the process.
class PipeSignalBlock {
 public:
  PipeSignalBlock();
  PipeSignalBlock(const PipeSignalBlock&) = delete;
  PipeSignalBlock& operator=(const PipeSignalBlock&) = delete;
  ~PipeSignalBlock();

 private:
  sigset_t pipe_{};
  sigset_t before_{};
};

}  // namespace inquest
