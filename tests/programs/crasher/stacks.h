#pragma once

// Stacks that overflow, or are hard to unwind.

#include <sys/mman.h>

#include <array>
#include <csignal>
#include <cstring>
#include <ctime>
#include <string>

#include "pointers.h"

SEPARATE long pong(long depth);
SEPARATE long ping(long depth) {
  return depth < 0 ? 0 : helper(pong(depth + 1));
}
long pong(long depth) {
  return depth < 0 ? 0 : helper(ping(depth + 1));
}

SEPARATE void endless_recursion() {
  sink = ping(0);
}

SEPARATE void descend(long depth) {
  if (depth == 0) {
    null_write();
  } else {
    descend(depth - 1);
  }
  sink = depth;
}

SEPARATE void deep_stack() {
  descend(100'000);
  sink = 1;
}

/// With frame pointers, its caller's frame is its own.
SEPARATE void looping_stack() {
  auto* record = static_cast<void* volatile*>(__builtin_frame_address(0));
  record[0] = __builtin_frame_address(0);
  null_write();
  sink = 1;
}

SEPARATE void takes_many(long a, long b, long c, long d, long e, long f, long g, long h) {
  null_write();
  sink = a + b + c + d + e + f + g + h;
}

/// Arguments on the stack, in a call that may throw past a destructor, give DW_CFA_GNU_args_size.
SEPARATE void pushed_arguments() {
  const std::string text(mode);
  hide(takes_many)(1, 2, 3, 4, 5, 6, 7, static_cast<long>(text.size()));
}

SEPARATE void oversized_frame() {
  std::array<char, 64 << 20> buffer;
  hide(buffer.data())[0] = 1;
  sink = helper(1);
}

SEPARATE void fault_in_vdso() {
  sink = clock_gettime(CLOCK_MONOTONIC_COARSE, hide<timespec*>(nullptr));
}

SEPARATE void called_from_generated_code() {
  // sub rsp, 0x28; call rdi; add rsp, 0x28; ret
  constexpr std::array<unsigned char, 11> code = {0x48, 0x83, 0xec, 0x28, 0xff, 0xd7, 0x48, 0x83, 0xc4, 0x28, 0xc3};
  void* stub = mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::memcpy(stub, code.data(), code.size());
  reinterpret_cast<void (*)(Callback)>(stub)(null_write);
  sink = 1;
}

SEPARATE void fault_in_signal_handler() {
  std::signal(SIGUSR1, [](int) {
    null_write();
    sink = 1;
  });
  sink = raise(SIGUSR1);
}
