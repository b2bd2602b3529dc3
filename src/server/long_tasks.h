#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include "base/file.h"
#include "server/timed_semaphore.h"

namespace inquest {

/// The server was told to stop while a request waited.
class Stopping : public Refusal {
 public:
  Stopping() : Refusal(503, "the server is stopping", {{"Retry-After", "5"}}) {}
};

/// Runs studies on threads of their own. A study cannot be interrupted, but whoever waits for it can be.
class LongTasks {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  /// `stop` becomes readable when the server is to stop.
  explicit LongTasks(const File& stop) : stop_(stop) {}
  LongTasks(const LongTasks&) = delete;
  LongTasks& operator=(const LongTasks&) = delete;
  ~LongTasks() { finish_by(TimePoint::max()); }

  template <typename Work>
  auto start(Work work) {
    const auto task =
        std::make_shared<std::packaged_task<std::invoke_result_t<Work>()>>([this, work = std::move(work)] {
          const std::scoped_lock slot(running_);
          return work();
        });
    auto result = task->get_future().share();
    launch([task] { (*task)(); });
    return result;
  }

  /// Whether the result is ready by then. Throws Stopping.
  template <typename Result>
  bool wait_for(const std::shared_future<Result>& result, TimePoint deadline = TimePoint::max()) const {
    while (result.wait_until(std::min(deadline, now() + poll_interval)) != std::future_status::ready) {
      throw_if_stopping();
      if (now() >= deadline) return false;
    }
    return true;
  }

  /// Whether every task has ended by then.
  bool finish_by(TimePoint deadline) const;

 private:
  static constexpr std::chrono::milliseconds poll_interval{50};
  static constexpr auto now = std::chrono::steady_clock::now;

  void launch(std::function<void()> task);
  void throw_if_stopping() const;

  const File& stop_;
  /// A quick study need not wait for a slow one, but each takes memory.
  TimedSemaphore running_{3};
  std::atomic<int> unfinished_ = 0;
};

}  // namespace inquest
