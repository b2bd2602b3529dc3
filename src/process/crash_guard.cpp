#include "process/crash_guard.h"

#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <string_view>

#include "base/unicode.h"

namespace inquest {
namespace {

constexpr int max_cpu_seconds_per_input = 600;

struct Cause {
  int signal;
  std::string_view text;
};

/// The last entry stands for every other signal.
constexpr std::array<Cause, 4> causes = {{
    {SIGVTALRM, ": reading it took longer than the limit of 600 seconds of CPU time"},
    {SIGXCPU, ": reading it took more CPU time than `ulimit -t` allows"},
    {SIGBUS, ": it, or a file that it needs, was truncated or became unreadable while it was being read"},
    {0, ": reading it, or a binary or debug file that it needs, crashed inquest; one of them is probably damaged"},
}};

std::atomic<const CrashGuard*> current_guard;
/// Null while the guards are disabled.
const bool* wants_result = nullptr;
CrashGuard::FormatResult format_result = nullptr;
int failure_status = 0;

void write_or_exit(int descriptor, std::string_view text) {
  if (!text.empty() && write(descriptor, text.data(), text.size()) < 0) _exit(failure_status);
}

void install_handler(void (*handler)(int)) {
  // After a stack overflow, the handler needs a stack of its own.
  static std::array<char, 64 << 10> alternate_stack;
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if (stack.ss_flags == SS_DISABLE) {
    stack = {.ss_sp = alternate_stack.data(), .ss_flags = 0, .ss_size = alternate_stack.size()};
    sigaltstack(&stack, nullptr);
  }
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGXCPU, SIGVTALRM})
    sigaction(signal, &action, nullptr);
}

void set_cpu_timer(int seconds) {
  const itimerval limit{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_VIRTUAL, &limit, nullptr);
}

}  // namespace

CrashGuard::CrashGuard(const std::string& input) : outer_(current_guard) {
  if (wants_result == nullptr) return;
  const std::string name = printable(input);
  reports_.reserve(causes.size());
  for (const Cause& cause : causes) {
    const std::string error = name + std::string(cause.text);
    reports_.push_back(
        {"inquest: " + error + "\n", *wants_result && format_result != nullptr ? format_result(error) : ""});
  }
  static std::once_flag once;
  std::call_once(once, install_handler, on_signal);
  current_guard = this;
  if (outer_ == nullptr) set_cpu_timer(max_cpu_seconds_per_input);
}

CrashGuard::~CrashGuard() {
  if (wants_result == nullptr) return;
  if (outer_ == nullptr) set_cpu_timer(0);
  current_guard = outer_;
}

void CrashGuard::on_signal(int signal) {
  const CrashGuard* const guard = current_guard;
  if (guard == nullptr) {
    // SA_RESETHAND has restored the default action.
    static_cast<void>(raise(signal));
    return;
  }
  std::size_t index = 0;
  while (index + 1 < causes.size() && causes[index].signal != signal) ++index;
  write_or_exit(STDERR_FILENO, guard->reports_[index].standard_error);
  write_or_exit(STDOUT_FILENO, guard->reports_[index].standard_output);
  _exit(failure_status);
}

void CrashGuard::report_crashes_and_hangs(const bool& print_result, int exit_status, FormatResult format) {
  wants_result = &print_result;
  failure_status = exit_status;
  format_result = format;
}

void CrashGuard::disable() {
  wants_result = nullptr;
  current_guard = nullptr;
}

}  // namespace inquest
