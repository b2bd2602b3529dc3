#pragma once

// Makes GNU libunwind's real race happen within a second, rather than once in millions of exceptions.
//
// Its setcontext moves the stack pointer and then reads a context that now lies below the red zone. A signal that
// arrives between the two overwrites the context. This steers only the timing: when a timer tick lands near the start
// of setcontext, the thread is single-stepped to that window and held until the next tick. The library is unchanged,
// and an ordinary signal does the damage.

#include <dlfcn.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace unwind_race {

constexpr greg_t trap_flag = 0x100;
constexpr int tick_signal = SIGUSR2;

inline greg_t setcontext_start = 0;
inline greg_t stack_pointer_on_entry = 0;
inline volatile std::size_t near_misses = 0;

/// How much stack the thrower should use. Which part of the signal's frame falls on the context depends on the depth
/// and on the CPU, and some parts are never written; so each near miss is followed by a deeper throw.
inline std::size_t throw_depth() {
  return 8 + near_misses % 32 * 48;
}

inline void on_tick(int /*signal*/, siginfo_t* /*info*/, void* context) {
  // A profiler's buffer for one sample. Without AVX-512 the kernel's signal frame is too small to reach the context.
  std::array<void*, 256> sample{};
  asm volatile("" : : "r"(sample.data()) : "memory");
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (setcontext_start == 0 || static_cast<std::uint64_t>(registers[REG_RIP] - setcontext_start) >= 0x40) return;
  stack_pointer_on_entry = registers[REG_RSP];
  registers[REG_EFL] |= trap_flag;
}

inline void on_step(int /*signal*/, siginfo_t* /*info*/, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (registers[REG_RSP] == stack_pointer_on_entry) return;
  registers[REG_EFL] &= ~trap_flag;
  near_misses = near_misses + 1;
  sigset_t pending;
  while (sigpending(&pending) == 0 && sigismember(&pending, tick_signal) == 0) {
  }
}

/// Starts a 10 kHz timer on the calling thread, as a sampling profiler would. Without libunwind it is harmless.
inline void start() {
  setcontext_start = reinterpret_cast<greg_t>(dlsym(RTLD_DEFAULT, "_Ux86_64_setcontext"));
  static std::array<char, 1 << 16> alternate_stack;
  const stack_t stack{alternate_stack.data(), 0, alternate_stack.size()};
  sigaltstack(&stack, nullptr);

  struct sigaction action{};
  action.sa_sigaction = on_tick;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(tick_signal, &action, nullptr);
  action.sa_sigaction = on_step;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaddset(&action.sa_mask, tick_signal);
  sigaction(SIGTRAP, &action, nullptr);

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = tick_signal;
  event._sigev_un._tid = gettid();
  timer_t timer{};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  const itimerspec every_100_microseconds{{0, 100'000}, {0, 100'000}};
  timer_settime(timer, 0, &every_100_microseconds, nullptr);
}

}  // namespace unwind_race
