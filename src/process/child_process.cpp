#include "process/child_process.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

#include "process/crash_guard.h"

namespace inquest {
namespace {

[[noreturn]] void run_child(pid_t parent, const Channel& channel, const std::function<void(const Channel&)>& body) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The child's own core would be written among the user's cores.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  CrashGuard::disable();
  try {
    if (getppid() == parent) body(channel);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

}  // namespace

ChildProcess::ChildProcess(const ChildOptions& options, const std::function<void(const Channel&)>& body)
    : options_(options) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw SetupError("cannot start a process: " + system_error_text());
  channel_ = Channel(File(ends[0]));
  const Channel child_end{File(ends[1])};
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw SetupError("cannot start a process: " + system_error_text());
  if (pid_ == 0) {
    channel_ = Channel();
    run_child(parent, child_end, body);
  }
  restart_timeout();
}

void ChildProcess::restart_timeout() {
  if (options_.timeout_seconds > 0)
    deadline_ = std::chrono::steady_clock::now() + std::chrono::seconds(options_.timeout_seconds);
}

Message ChildProcess::receive() {
  if (auto message = channel_.receive(deadline_, options_.max_message_size)) return std::move(*message);
  const bool timed_out = has_timed_out();
  const int status = stop();
  if (timed_out) fail("reading it took longer than the limit of {} seconds", options_.timeout_seconds);
  fail("{} died{}", options_.name, WIFSIGNALED(status) ? fmt::format(" of signal {}", WTERMSIG(status)) : "");
}

int ChildProcess::stop() {
  int status = 0;
  // A child that has changed its user may be impossible to kill, and waiting for it could then block forever.
  if (const pid_t pid = std::exchange(pid_, 0); pid > 0) waitpid(pid, &status, kill(pid, SIGKILL) == 0 ? 0 : WNOHANG);
  return status;
}

std::optional<std::string> run_briefly(std::chrono::milliseconds max_cpu_time,
                                       const std::function<std::string()>& work) try {
  constexpr int timeout_seconds = 600;
  ChildProcess child({.timeout_seconds = timeout_seconds}, [&](const Channel& parent) {
    // No inherited handler may catch the timer's signal, or report a crash of `work` as the command's.
    for (int number = 1; number < NSIG; ++number) static_cast<void>(std::signal(number, SIG_DFL));
    const itimerval limit{.it_value = {max_cpu_time.count() / 1000, max_cpu_time.count() % 1000 * 1000}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    parent.send(MessageKind::result, as_bytes(work()));
  });
  return std::string(as_text(result_or_throw(child.receive())));
} catch (const Error&) {
  return std::nullopt;
}

double cpu_seconds_used() {
  double seconds = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  }
  return seconds;
}

}  // namespace inquest
