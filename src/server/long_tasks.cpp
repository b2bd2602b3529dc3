#include "server/long_tasks.h"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>
#include <thread>

namespace inquest {

void LongTasks::launch(std::function<void()> task) {
  std::thread thread([this, task = std::move(task)]() mutable {
    // Uploads and views come first. On Linux this applies to one thread.
    constexpr int niceness = 10;
    setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), getpriority(PRIO_PROCESS, 0) + niceness);
    std::exchange(task, nullptr)();
    --unfinished_;
  });
  ++unfinished_;
  thread.detach();
}

void LongTasks::throw_if_stopping() const {
  pollfd watched{stop_.descriptor(), POLLIN, 0};
  if (poll(&watched, 1, 0) > 0) throw Stopping();
}

bool LongTasks::finish_by(TimePoint deadline) const {
  while (unfinished_ > 0 && now() < deadline) std::this_thread::sleep_for(poll_interval / 10);
  return unfinished_ == 0;
}

}  // namespace inquest
