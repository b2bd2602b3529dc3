#pragma once

// The kinds of fatal-signal handler that real services install.

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace fatal_handlers {

inline void reraise(int signal) {
  std::signal(signal, SIG_DFL);
  raise(signal);
  asm volatile("");
}

inline void kill_process(int signal) {
  std::signal(signal, SIG_DFL);
  kill(getpid(), signal);
  for (;;) pause();
}

inline void call_abort(int /*signal*/) {
  std::signal(SIGABRT, SIG_DFL);
  std::abort();
}

inline void reset_and_return(int signal) {
  std::signal(signal, SIG_DFL);
}

struct Kind {
  std::string_view name;
  void (*handler)(int);
  int flags;
};

constexpr std::array kinds = {
    Kind{"reraise", reraise, SA_SIGINFO | SA_NODEFER},
    Kind{"altstack", reraise, SA_SIGINFO | SA_NODEFER | SA_ONSTACK},
    Kind{"blocked", reraise, SA_SIGINFO},
    Kind{"blocked-altstack", reraise, SA_SIGINFO | SA_ONSTACK},
    Kind{"no-siginfo", reraise, SA_NODEFER},
    Kind{"no-siginfo-blocked", reraise, 0},
    Kind{"kill", kill_process, SA_SIGINFO | SA_NODEFER},
    Kind{"abort", call_abort, 0},
    Kind{"return", reset_and_return, 0},
};

}  // namespace fatal_handlers

inline void install_fatal_handler(std::string_view name) {
  for (const fatal_handlers::Kind& kind : fatal_handlers::kinds) {
    if (kind.name != name) continue;
    static std::array<char, 1 << 16> alternate_stack;
    const stack_t stack{alternate_stack.data(), 0, alternate_stack.size()};
    if ((kind.flags & SA_ONSTACK) != 0) sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_handler = kind.handler;
    action.sa_flags = kind.flags;
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) sigaction(signal, &action, nullptr);
  }
}
