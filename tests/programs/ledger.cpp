// Crashes in a local function, under an inlined one. It is small, because tests build it in many ways.

// Unlike the one in separate.h, this suits local functions.
#ifdef __clang__
#define LOCAL __attribute__((noinline, used))
#else
#define LOCAL __attribute__((noipa))
#endif

namespace {

int* volatile nowhere = nullptr;
volatile int sink = 0;

LOCAL void post_entry(int amount) {
  *nowhere = amount;
  sink = 1;
}

[[gnu::always_inline]] inline void balance(int amount) {
  post_entry(amount + sink);
  sink = 2;
}

LOCAL void close_books(int amount) {
  balance(amount);
  sink = 3;
}

}  // namespace

int main(int count, char** /*arguments*/) {
  close_books(count);
  return sink;
}
