#pragma once

// Traps, and a signal from outside.

#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdio>

#include "pointers.h"

SEPARATE void divide_by_zero() {
  sink = (sink + 7) / zero;
}

SEPARATE void divide_overflow() {
  sink = hide(LONG_MIN) / (zero - 1);
}

SEPARATE void deliberate_trap() {
  __builtin_trap();
}

SEPARATE void breakpoint() {
#ifdef __aarch64__
  asm volatile("brk #0");
#else
  asm volatile("int3");
#endif
  sink = 1;
}

SEPARATE void undefined_instruction() {
#ifdef __aarch64__
  asm volatile(".inst 0xffffffff");
#else
  asm volatile(".byte 0x0f, 0x04");
#endif
  sink = 1;
}

// Returns at once where there is no /proc.
inline void wait_until_asleep(pid_t thread) {
  char path[64];
  std::snprintf(path, sizeof path, "/proc/%d/stat", thread);
  for (int times_seen = 0; times_seen < 3; usleep(2000)) {
    FILE* file = std::fopen(path, "r");
    if (file == nullptr) return;
    char state = 0;
    const bool was_read = std::fscanf(file, "%*d (%*[^)]) %c", &state) == 1;
    std::fclose(file);
    if (!was_read) return;
    times_seen = state == 'S' ? times_seen + 1 : 0;
  }
}

// A core of qemu's names no sender, so it shows an outside signal only if the thread was in a system call.
SEPARATE void killed_by_child() {
  const pid_t process = getpid();
  const pid_t thread = gettid();
  if (fork() == 0) {
    wait_until_asleep(thread);
    _exit(tgkill(process, thread, SIGSEGV));
  }
  for (;;) pause();
}

SEPARATE void patched_code() {
  auto* code = reinterpret_cast<unsigned char*>(hide(null_write));
  mprotect(code - reinterpret_cast<unsigned long>(code) % 4096, 8192, PROT_READ | PROT_WRITE | PROT_EXEC);
  code[0] = 0x0f;
  code[1] = 0x0b;
  hide(null_write)();
  sink = 1;
}
