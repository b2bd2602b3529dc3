// What register_faults.cpp does at random, and wild pointers that must not be taken for it.

#include <array>
#include <cstdint>
#include <cstdio>
#include <random>

#include "modes.h"

template <int Bit, typename T>
inline __attribute__((always_inline)) T flipped(T value) {
  asm volatile("btc %1, %0" : "+r"(value) : "i"(Bit));
  return value;
}

SEPARATE void skew_under_protector() {
  std::array<char, 40> text{};
  std::snprintf(text.data(), text.size(), "%ld", sink);
  asm volatile("sub $8, %%rsp" ::: "memory");
}

SEPARATE __attribute__((no_stack_protector)) void skew_then_read() {
  volatile long* volatile slots[2] = {nullptr, &sink};
  std::fflush(stdout);
  asm volatile("sub $8, %%rsp" ::: "memory");
  sink = *slots[1];
}

SEPARATE void flip_stack_pointer() {
  asm volatile("btc $37, %%rsp" ::: "memory");
  volatile long local = sink;
  sink = local;
}

SEPARATE void flip_pointer_to_stack() {
  long local = 1;
  sink = *flipped<52>(hide(&local));
}

SEPARATE void flip_pointer_to_global() {
  sink = *flipped<41>(&sink);
}

SEPARATE void flip_function_pointer() {
  flipped<38> (&flip_pointer_to_global)();
  sink = 1;
}

SEPARATE void flip_return_address() {
  static_cast<volatile std::uint64_t*>(__builtin_dwarf_cfa())[-1] =
      flipped<33>(reinterpret_cast<std::uint64_t>(__builtin_return_address(0)));
}

SEPARATE void flip_index() {
  static std::array<int, 64> table;
  sink = hide(table.data())[flipped<36>(hide(5L))];
}

/// Random bits, of several widths; or a good pointer plus a random offset.
SEPARATE void wild_pointer() {
  const int seed = std::atoi(second_argument);
  std::mt19937_64 random(seed);
  long local = 0;
  const std::array<const volatile void*, 3> bases = {&local, &sink, std::malloc(64)};
  for (;;) {
    const std::uint64_t noise = random() >> (seed % 2 == 0 ? random() % 40 : 20 + random() % 24);
    sink = *reinterpret_cast<long*>((seed % 2 == 0 ? 0 : reinterpret_cast<std::uint64_t>(bases[seed % 3])) +
                                    (noise & ~7ULL));
  }
}

int main(int argc, char** argv) {
  return run_mode(argc, argv,
                  {MODE(skew_under_protector), MODE(skew_then_read), MODE(flip_stack_pointer),
                   MODE(flip_pointer_to_stack), MODE(flip_pointer_to_global), MODE(flip_function_pointer),
                   MODE(flip_return_address), MODE(flip_index), MODE(wild_pointer)});
}
