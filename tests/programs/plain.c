// A C program, for C libraries and linkers that the C++ ones cannot use: plain fault|assert|handled|merged|first.

#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATE __attribute__((noipa))

int* volatile nowhere;
volatile int sink;

SEPARATE void store(void) {
  *nowhere = 1;
}

SEPARATE void store_again(void) {
  *nowhere = 1;
}

SEPARATE void trap(void) {
  __builtin_trap();
}

SEPARATE void check(void) {
  assert(sink == 42);
}

SEPARATE void on_fault(int number) {
  sink = number;
  abort();
}

SEPARATE void work(const char* mode) {
  if (strcmp(mode, "handled") == 0) signal(SIGSEGV, on_fault);
  signal(SIGILL, on_fault);
  if (strcmp(mode, "first") == 0) trap();
  if (strcmp(mode, "assert") == 0) check();
  if (strcmp(mode, "merged") == 0) store_again();
  store();
  sink = 1;
}

int main(int argc, char** argv) {
  if (argc > 1) work(argv[1]);
  return sink;
}
