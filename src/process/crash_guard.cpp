#include "process/crash_guard.h"

#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

#include "base/unicode.h"

namespace inquest {
namespace {

constexpr int cpu_seconds_per_input = 600;

std::atomic<const char*> current_input;
const bool* wants_json = nullptr;
int failure_status = 0;

void put(int descriptor, std::string_view text) {
  if (write(descriptor, text.data(), text.size()) < 0) _exit(failure_status);
}

std::string_view cause_of(int signal) {
  if (signal == SIGVTALRM) return ": reading it took longer than the limit of 600 seconds of CPU time";
  if (signal == SIGXCPU) return ": reading it took more CPU time than `ulimit -t` allows";
  if (signal == SIGBUS) return ": it, or a file that it needs, was cut short or lost while it was being read";
  return ": reading it, or a binary or debug file that it needs, crashed inquest; one of them is probably damaged";
}

/// The heap may be ruined, so this allocates nothing.
void report(int signal) {
  const char* const input = current_input;
  if (input == nullptr) {
    // The handler has been reset, so the signal now does what it would have done.
    static_cast<void>(raise(signal));
    return;
  }
  for (const std::string_view part : {std::string_view("inquest: "), {input}, cause_of(signal), {"\n"}})
    put(STDERR_FILENO, part);
  if (*wants_json) {
    put(STDOUT_FILENO, R"({"warnings":[],"error":")");
    for (const char c : std::string_view(input)) {
      if (c == '"' || c == '\\') put(STDOUT_FILENO, "\\");
      put(STDOUT_FILENO, {&c, 1});
    }
    put(STDOUT_FILENO, cause_of(signal));
    put(STDOUT_FILENO, "\"}\n");
  }
  _exit(failure_status);
}

void catch_signals() {
  // Endless recursion leaves no room on the ordinary stack.
  static std::array<char, 64 << 10> spare;
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if (stack.ss_flags == SS_DISABLE) {
    stack = {.ss_sp = spare.data(), .ss_flags = 0, .ss_size = spare.size()};
    sigaltstack(&stack, nullptr);
  }
  struct sigaction action{};
  action.sa_handler = report;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGXCPU, SIGVTALRM})
    sigaction(signal, &action, nullptr);
}

void set_timer(int seconds) {
  const itimerval limit{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_VIRTUAL, &limit, nullptr);
}

}  // namespace

CrashGuard::CrashGuard(const std::string& input) : name_(printable(input)), outer_(current_input) {
  if (wants_json == nullptr) return;
  static std::once_flag once;
  std::call_once(once, catch_signals);
  current_input = name_.c_str();
  if (outer_ == nullptr) set_timer(cpu_seconds_per_input);
}

CrashGuard::~CrashGuard() {
  if (wants_json == nullptr) return;
  if (outer_ == nullptr) set_timer(0);
  current_input = outer_;
}

void CrashGuard::report_crashes_and_hangs(const bool& json, int exit_status) {
  wants_json = &json;
  failure_status = exit_status;
}

}  // namespace inquest
