#include "process/worker_pool.h"

#include <poll.h>
#include <sched.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <numeric>
#include <optional>
#include <vector>

#include "process/child_process.h"

namespace inquest {
namespace {

void serve_tasks(const Channel& parent, const ProcessPoolJob& job) {
  const SendPartialResult send_part = [&](ByteView part) { parent.send(MessageKind::partial_result, part); };
  while (const std::optional<Message> request = parent.receive()) {
    const auto task = ByteReader(request->payload, "a task's number").read<std::size_t>();
    if (!parent.send_outcome([&] { return job.work ? job.work(task) : job.work_in_parts(task, send_part); })) return;
  }
}

struct Worker {
  explicit Worker(const ProcessPoolJob& job)
      : process({.timeout_seconds = job.seconds_per_task}, [&](const Channel& parent) { serve_tasks(parent, job); }) {}

  void assign(std::size_t task) {
    if (queue.empty()) process.restart_timeout();
    queue.push_back(task);
    // If the worker has died, the next `receive` reports it.
    process.channel().send(MessageKind::request, writable_bytes(task));
  }

  ChildProcess process;
  /// The first task is the one that is running.
  std::deque<std::size_t> queue;
};

class Pool {
 public:
  explicit Pool(const ProcessPoolJob& job)
      : job_(job), workers_(std::min<std::size_t>(job.workers, job.tasks)), unassigned_(job.tasks) {
    std::iota(unassigned_.begin(), unassigned_.end(), 0);
  }

  void run() {
    constexpr int tick_ms = 200;
    for (auto& worker : workers_) fill_queue(worker);
    std::vector<pollfd> sockets(workers_.size());
    while (finished_ < job_.tasks) {
      for (std::size_t i = 0; i < workers_.size(); ++i)
        sockets[i] = {workers_[i] ? workers_[i]->process.channel().descriptor() : -1, POLLIN, 0};
      poll(sockets.data(), sockets.size(), tick_ms);
      for (std::size_t i = 0; i < workers_.size(); ++i) check_worker(workers_[i], sockets[i].revents != 0);
      if (job_.on_tick) job_.on_tick();
    }
  }

 private:
  /// Queued tasks keep a worker busy while the parent handles results. The queue gets shorter near the end, so that the
  /// last tasks do not wait behind a slow one. Starts the worker if it is needed, and stops it if it has nothing to do.
  void fill_queue(std::unique_ptr<Worker>& worker) {
    constexpr std::size_t max_queued = 16, refills_per_worker = 16;
    const std::size_t wanted =
        std::clamp<std::size_t>(unassigned_.size() / workers_.size() / refills_per_worker, 1, max_queued);
    if (!worker && !unassigned_.empty()) {
      if (job_.before_fork) job_.before_fork();
      worker = std::make_unique<Worker>(job_);
    }
    for (; !unassigned_.empty() && worker->queue.size() < wanted; unassigned_.pop_front())
      worker->assign(unassigned_.front());
    if (worker && worker->queue.empty()) worker.reset();
  }

  void check_worker(std::unique_ptr<Worker>& worker, bool readable) {
    if (!worker) return;
    if (readable) {
      worker->process.restart_timeout();
    } else if (!worker->process.has_timed_out()) {
      return;
    }
    const std::size_t task = worker->queue.front();
    Message message;
    try {
      message = worker->process.receive();
    } catch (const Error& error) {
      unassigned_.insert(unassigned_.begin(), worker->queue.begin() + 1, worker->queue.end());
      worker.reset();
      const ByteView reason = as_bytes(error.what());
      message = {MessageKind::error, {reason.begin(), reason.end()}};
    }
    if (message.kind == MessageKind::partial_result) {
      job_.on_partial_result(task, message.payload);
      return;
    }
    ++finished_;
    if (worker) worker->queue.pop_front();
    fill_queue(worker);
    if (message.kind == MessageKind::result) {
      job_.on_result(task, message.payload);
    } else {
      job_.on_failure(task, std::string(as_text(message.payload)));
    }
  }

  const ProcessPoolJob& job_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::deque<std::size_t> unassigned_;
  std::size_t finished_ = 0;
};

}  // namespace

void run_in_processes(const ProcessPoolJob& job) {
  Pool(job).run();
}

unsigned available_cpus() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? static_cast<unsigned>(CPU_COUNT(&set)) : 1;
}

}  // namespace inquest
