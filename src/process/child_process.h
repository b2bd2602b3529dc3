#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "process/channel.h"

namespace inquest {

struct ChildOptions {
  /// 0 means no timeout.
  int timeout_seconds = 0;
  std::uint64_t max_message_size = UINT64_MAX;
  /// The subject of the error that reports the child's death.
  std::string_view name = "the process that read it";
};

/// A forked child and the channel to it. The child is killed when this object is destroyed, or when the parent dies.
class ChildProcess {
 public:
  /// Runs `body` in the child. Throws SetupError if no process can be started.
  ChildProcess(const ChildOptions& options, const std::function<void(const Channel& parent)>& body);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { stop(); }

  const Channel& channel() const { return channel_; }

  void restart_timeout();
  bool has_timed_out() const { return std::chrono::steady_clock::now() >= deadline_; }

  /// Waits for the next message. If the child dies or times out first, throws an Error that says which.
  Message receive();

 private:
  /// Returns the wait status.
  int stop();

  ChildOptions options_;
  Channel channel_;
  pid_t pid_ = 0;
  Deadline deadline_ = Deadline::max();
};

/// Runs a library call that cannot be interrupted in a child. Returns nothing if it fails or exceeds `max_cpu_time`.
std::optional<std::string> run_briefly(std::chrono::milliseconds max_cpu_time,
                                       const std::function<std::string()>& work);

/// The CPU time of this process and of its children that have ended.
double cpu_seconds_used();

}  // namespace inquest
