#include "process/worker_pool.h"

#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <deque>
#include <memory>
#include <numeric>
#include <optional>

#include "base/file.h"

namespace inquest {
namespace {

struct ReplyHeader {
  std::uint64_t failed = 0;
  std::uint64_t size = 0;
};

std::int64_t steady_seconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec;
}

void serve_tasks(const File& channel, const ProcessPoolJob& job) {
  std::size_t task = 0;
  while (channel.read(writable_bytes(task)) == sizeof task) {
    ReplyHeader header;
    Bytes reply;
    try {
      reply = job.work(task);
    } catch (const std::exception& error) {
      header.failed = 1;
      const ByteView text = as_bytes(error.what());
      reply.assign(text.begin(), text.end());
    }
    header.size = reply.size();
    const ByteSpan header_bytes = writable_bytes(header);
    reply.insert(reply.begin(), header_bytes.begin(), header_bytes.end());
    channel.write(reply);
  }
}

class Worker {
 public:
  explicit Worker(const ProcessPoolJob& job) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      fail("cannot start a worker: {}", system_error_text());
    }
    channel_ = File(ends[0]);
    const File child_end(ends[1]);
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) fail("cannot start a worker: {}", system_error_text());
    if (pid_ > 0) return;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // A worker's own core would land among the user's.
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    try {
      if (getppid() == parent) serve_tasks(child_end, job);
    } catch (const std::exception&) {
      _exit(1);
    }
    _exit(0);
  }

  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  int descriptor() const { return channel_.descriptor(); }
  /// The first is the one that it is working on.
  const std::deque<std::size_t>& tasks() const { return tasks_; }
  std::int64_t seconds_busy() const { return steady_seconds() - started_; }

  void assign(std::size_t task) {
    if (tasks_.empty()) started_ = steady_seconds();
    tasks_.push_back(task);
    // A worker that has died shows when its reply is read.
    send(descriptor(), &task, sizeof task, MSG_NOSIGNAL);
  }

  bool receive(ReplyHeader& header, Bytes& reply) {
    try {
      if (channel_.read(writable_bytes(header)) != sizeof header) return false;
      reply.resize(header.size);
      return channel_.read(reply) == reply.size();
    } catch (const Error&) {
      return false;
    }
  }

  std::size_t end_task() {
    const std::size_t task = tasks_.front();
    tasks_.pop_front();
    started_ = steady_seconds();
    return task;
  }

  /// Returns the wait status.
  int stop() {
    int status = 0;
    if (pid_ > 0) {
      kill(pid_, SIGKILL);
      waitpid(std::exchange(pid_, 0), &status, 0);
    }
    return status;
  }

 private:
  File channel_;
  pid_t pid_ = 0;
  std::deque<std::size_t> tasks_;
  std::int64_t started_ = 0;
};

class Pool {
 public:
  explicit Pool(const ProcessPoolJob& job)
      : job_(job), workers_(std::min<std::size_t>(job.workers, job.tasks)), unassigned_(job.tasks) {
    std::iota(unassigned_.begin(), unassigned_.end(), 0);
  }

  void run() {
    for (auto& worker : workers_) feed(worker);
    while (finished_ < job_.tasks) {
      std::vector<pollfd> waiting;
      waiting.reserve(workers_.size());
      for (const auto& worker : workers_) waiting.push_back({worker ? worker->descriptor() : -1, POLLIN, 0});
      poll(waiting.data(), waiting.size(), 200);
      for (std::size_t i = 0; i < workers_.size(); ++i) attend(workers_[i], waiting[i].revents != 0);
      if (job_.on_tick) job_.on_tick();
    }
  }

 private:
  /// With tasks in hand, a worker goes on while the parent stores results. It gets fewer as the end nears, lest the
  /// last ones wait behind a slow one.
  void feed(std::unique_ptr<Worker>& worker) {
    constexpr std::size_t max_queued = 16, shares_per_worker = 16;
    const std::size_t wanted =
        std::clamp<std::size_t>(unassigned_.size() / workers_.size() / shares_per_worker, 1, max_queued);
    if (!worker && !unassigned_.empty()) worker = std::make_unique<Worker>(job_);
    for (; !unassigned_.empty() && worker->tasks().size() < wanted; unassigned_.pop_front())
      worker->assign(unassigned_.front());
    if (worker && worker->tasks().empty()) worker.reset();
  }

  void attend(std::unique_ptr<Worker>& worker, bool readable) {
    if (!worker || (!readable && worker->seconds_busy() <= job_.seconds_per_task)) return;
    const std::size_t task = worker->end_task();
    ++finished_;
    ReplyHeader header;
    std::string loss;
    if (!readable) {
      loss = fmt::format("reading it took longer than the limit of {} seconds", job_.seconds_per_task);
    } else if (!worker->receive(header, reply_)) {
      const int status = worker->stop();
      loss = fmt::format("the process that read it died{}",
                         WIFSIGNALED(status) ? fmt::format(" of signal {}", WTERMSIG(status)) : "");
    }
    if (!loss.empty()) {
      unassigned_.insert(unassigned_.begin(), worker->tasks().begin(), worker->tasks().end());
      worker.reset();
    }
    feed(worker);
    if (loss.empty() && header.failed == 0) {
      job_.on_result(task, reply_);
    } else {
      job_.on_failure(task, loss.empty() ? std::string(as_text(reply_)) : loss);
    }
  }

  const ProcessPoolJob& job_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::deque<std::size_t> unassigned_;
  std::size_t finished_ = 0;
  Bytes reply_;
};

}  // namespace

void run_in_processes(const ProcessPoolJob& job) {
  Pool(job).run();
}

std::optional<std::string> run_briefly(std::chrono::milliseconds cpu_time,
                                       const std::function<std::string()>& work) try {
  std::optional<std::string> result;
  ProcessPoolJob job{.tasks = 1};
  job.work = [&](std::size_t /*task*/) {
    // The parent's handlers would report the child's end as the command's.
    for (int number = 1; number < NSIG; ++number) static_cast<void>(std::signal(number, SIG_DFL));
    const itimerval limit{.it_value = {cpu_time.count() / 1000, cpu_time.count() % 1000 * 1000}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    const std::string text = work();
    return Bytes(text.begin(), text.end());
  };
  job.on_result = [&](std::size_t /*task*/, ByteView reply) { result = as_text(reply); };
  job.on_failure = [](std::size_t /*task*/, const std::string& /*reason*/) {};
  run_in_processes(job);
  return result;
} catch (const Error&) {
  return std::nullopt;
}

unsigned available_cpus() {
  cpu_set_t set;
  return sched_getaffinity(0, sizeof set, &set) == 0 ? static_cast<unsigned>(CPU_COUNT(&set)) : 1;
}

}  // namespace inquest
