// Built as a Windows program without any library, for run_pe.cpp to run. Each caller has another kind of frame.

#ifdef _WIN32
#define SEPARATE __declspec(noinline)
#define CALLEE_POPS __stdcall
#else
#define SEPARATE __attribute__((noinline))
#define CALLEE_POPS
#endif

using Word = __UINTPTR_TYPE__;

static volatile Word sink;
static volatile Word zero;

inline __attribute__((always_inline)) void store(Word address) {
  *reinterpret_cast<volatile int*>(address) = 5;  // the store
}

SEPARATE void recurse(Word depth) {
  if (zero == 0) recurse(depth + 1);
  sink = depth;
}

SEPARATE void fail(char mode) {
  if (mode == 'n') store(zero + 8);  // the inlined call
  if (mode == 'w') store(zero + 0x71234560);
  if (mode == 'c') reinterpret_cast<void (*)()>(zero)();
  if (mode == 'd') sink = sink / zero;
  if (mode == 'r') recurse(0);
  if (mode == 'i') __builtin_trap();
  sink = 1;
}

SEPARATE void CALLEE_POPS takes_arguments(char mode, Word a, Word b, Word c) {
  fail(mode);
  sink = a + b + c;
}

// A function's address on the stack is bait for a scan.
SEPARATE void holds_bait(char mode) {
  volatile Word locals[200];
  for (volatile Word& word : locals) word = reinterpret_cast<Word>(&recurse) + 12;
  takes_arguments(mode, sink, locals[1], locals[2]);
  sink = locals[3];
}

SEPARATE void realigns(char mode) {
  alignas(64) volatile Word aligned[8] = {};
  holds_bait(mode);
  sink = aligned[zero];
}

SEPARATE void saves_registers(char mode) {
  const Word a = sink;
  const Word b = sink;
  const Word c = sink;
  const Word d = sink;
  realigns(mode);
  sink = (a * b) + (c * d);
}

extern "C" void start(Word mode) {
  saves_registers(static_cast<char>(mode));
  sink = 2;
}
