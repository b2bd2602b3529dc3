// Crashes that are easily taken for another kind, or that are slow to diagnose: lookalikes MODE.

#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <string_view>

#include "separate.h"

volatile long sink = 0;
thread_local long divisor = -1;
constexpr std::array<char, 4> constants = {1, 2, 3, 4};

/// Outside position-independent code the table's address is the displacement, and the base register holds 0.
SEPARATE void store_to_first_constant() {
  const_cast<volatile char*>(constants.data())[hide(0L)] = 1;
}

SEPARATE void overflow_by_thread_local() {
  sink = hide(LONG_MIN) / divisor;
}

void install(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_NODEFER;
  sigaction(signal, &action, nullptr);
}

SEPARATE void on_abort(int signal) {
  std::signal(signal, SIG_DFL);
  sink = raise(signal);
}

SEPARATE void aborted_by_child() {
  install(SIGABRT, on_abort);
  const pid_t process = getpid();
  if (fork() == 0) _exit(kill(process, SIGABRT));
  for (;;) pause();
}

SEPARATE void nest(int signal) {
  static int depth = 0;
  if (++depth == 2400) *hide<volatile long*>(nullptr) = 1;
  sink = raise(signal);
}

SEPARATE void nested_handlers() {
  install(SIGUSR1, nest);
  sink = raise(SIGUSR1);
}

SEPARATE void null_call_after_long_run() {
  asm volatile(".rept 19000\nnop\n.endr");
  hide<void (*)()>(nullptr)();
  sink = 1;
}

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode == "store_to_first_constant") store_to_first_constant();
  if (mode == "overflow_by_thread_local") overflow_by_thread_local();
  if (mode == "aborted_by_child") aborted_by_child();
  if (mode == "nested_handlers") nested_handlers();
  if (mode == "null_call_after_long_run") null_call_after_long_run();
  return 2;
}
