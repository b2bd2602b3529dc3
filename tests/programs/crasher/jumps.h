#pragma once

// Jumps to what is not code.

#include <array>
#include <cstring>
#include <stdexcept>

#include "common.h"

#ifdef __x86_64__
#include "../../../demo/unwind_race.h"
#endif

SEPARATE void null_call() {
  hide<Callback>(nullptr)();
  sink = 1;
}

SEPARATE void null_member_call() {
  static std::array<Callback, 2> table;
  hide(table.data())[1]();
  sink = 1;
}

SEPARATE void null_tail_call() {
  hide<Callback>(nullptr)();
}

SEPARATE void wild_call() {
  reinterpret_cast<Callback>(hide(0x12345678UL))();
  sink = 1;
}

SEPARATE void impossible_call() {
  reinterpret_cast<Callback>(hide(junk))();
  sink = 1;
}

SEPARATE void zeroed_return() {
  static_cast<void* volatile*>(__builtin_frame_address(0))[1] = nullptr;
}

SEPARATE void clear_word(void** slot) {
  *static_cast<void* volatile*>(slot) = nullptr;
}

SEPARATE void return_zeroed_by_callee() {
  clear_word(static_cast<void**>(__builtin_frame_address(0)) + 1);
  sink = 1;
}

SEPARATE __attribute__((no_stack_protector)) void overflowed_return() {
  std::array<char, 24> buffer;
  char* start = hide(buffer.data());
  char* return_slot = static_cast<char*>(__builtin_frame_address(0)) + sizeof(void*);
  std::memset(start, 'A', return_slot + sizeof(void*) - start);
  sink = helper(1);
}

SEPARATE __attribute__((no_stack_protector)) void zero_filled_return() {
  std::array<char, 32> buffer;
  char* start = hide(buffer.data());
  std::memset(start, 0, static_cast<char*>(__builtin_frame_address(0)) + 2 * sizeof(void*) - start);
  sink = 1;
}

#ifdef __x86_64__
// Written out, because a compiler may end a function with `leave`, which repairs a skew.
#define SKEWING(name, skew)                                                                                  \
  extern "C" void name();                                                                                    \
  asm(".text\n.globl " #name "\n.type " #name ", @function\n" #name                                          \
      ":\n.cfi_startproc\n"                                                                                  \
      "push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\n"                                           \
      "push %rbx\n.cfi_def_cfa_offset 24\n.cfi_offset %rbx, -24\n" skew                                      \
      "\npop %rbx\n.cfi_def_cfa_offset 16\npop %rbp\n.cfi_def_cfa_offset 8\nret\n.cfi_endproc\n.size " #name \
      ", .-" #name)
SKEWING(skewed_pops, "sub $8, %rsp");

SEPARATE void skewed_return() {
  sink = helper(2);
  asm volatile("sub $8, %%rsp" ::: "memory");
}

SEPARATE void junk_before_ret() {
  asm volatile("push $0x1234; ret" ::: "memory");
}

SEPARATE void thrower() {
  hide(alloca(unwind_race::throw_depth()));
  throw std::runtime_error("disk on fire");
}

SEPARATE void unwinding_race() {
  unwind_race::start();
  for (;;) {
    try {
      thrower();
    } catch (const std::runtime_error&) {
      sink = 1;
    }
  }
}
#endif

#ifdef __i386__
SEPARATE void junk_before_ret() {
  asm volatile("push $0x1234; ret" ::: "memory");
}
#endif

#ifdef __aarch64__
SEPARATE void skewed_return() {
  volatile long zeros[4] = {};  // NOLINT(modernize-avoid-c-arrays): no call may come between them and the frame record.
  sink = helper(zeros[0]);
  asm volatile("sub sp, sp, #16" ::: "memory");
}
#endif
