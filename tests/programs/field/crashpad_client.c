// Preloaded, this has Chromium's Crashpad handler write a minidump of any fault into ./database. Nothing is uploaded.

#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// Crashpad's ExceptionInformation, in util/linux/exception_information.h.
struct __attribute__((packed)) Exception {
  uint64_t signal_info;
  uint64_t context;
  int32_t thread;
};

static void dump_and_exit(int number, siginfo_t* info, void* context) {
  struct Exception exception = {(uintptr_t)info, (uintptr_t)context, gettid()};
  char flag[80];
  snprintf(flag, sizeof flag, "--trace-parent-with-exception=%p", (void*)&exception);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  if (fork() == 0) {
    unsetenv("LD_PRELOAD");
    _exit(execl(getenv("CRASHPAD_HANDLER"), "handler", "--database=database", "--no-periodic-tasks", flag, NULL));
  }
  wait(NULL);
  _exit(128 + number);
}

__attribute__((constructor)) static void install(void) {
  const struct sigaction action = {.sa_sigaction = dump_and_exit, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
}
