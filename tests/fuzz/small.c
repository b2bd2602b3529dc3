// A program of a few kilobytes, without a C library, whose argument chooses how it crashes.
#define OPAQUE __attribute__((noinline))

typedef int (*Step)(const int*);
Step volatile next_step;
const int* volatile entries;
volatile int total;

static inline int weigh(const int* entry) {
  return entry[3] * 7919;
}

OPAQUE int balance(const int* entry) {
  return weigh(entry) ^ total;
}

OPAQUE int fill(int count) {
  volatile long slots[2];
  for (int i = 0; i < count; ++i) slots[i] = 0;
  return (int)slots[0];
}

OPAQUE int run(char mode) {
  if (mode == 'c') total = next_step(entries);
  if (mode == 'f') total = fill(total + 8);
  if (mode == 'd') total = mode / total;
  if (mode == 't') __builtin_trap();
  return balance(entries) + 1;
}

#ifdef _WIN32
int start(void) {
  return run((char)total) + 1;
}
#else
// The kernel leaves the arguments on the stack, above this frame.
void _start(void) {
  total = run(((char**)__builtin_frame_address(0))[3][0]);
}
#endif
