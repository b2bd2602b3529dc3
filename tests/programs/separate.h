#pragma once

// Keeps the optimiser from merging away the functions and the faults that the tests look for.

#ifdef __clang__
#define SEPARATE __attribute__((noinline, weak))
#else
#define SEPARATE __attribute__((noipa))
#endif

template <typename T>
inline __attribute__((always_inline)) T hide(T value) {
  asm volatile("" : "+r"(value) : : "memory");
  return value;
}
