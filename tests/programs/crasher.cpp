// Really crashes in one way: crasher MODE HANDLER main|thread [SEED].
// Each mode is a function of the same name, reached by outer -> middle -> run_mode.

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cassert>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "fatal_handlers.h"
#include "separate.h"

#ifdef __x86_64__
#include <xmmintrin.h>

#include "../../demo/unwind_race.h"
#endif

namespace {

const char* mode;
unsigned long seed = 1;
volatile long sink = 0;
volatile long zero = 0;

}  // namespace

struct Node {
  long key;
  Node* next;
  long weight;
};

struct Shape {
  long sides = 4;
  virtual ~Shape() = default;
  virtual long area() = 0;
};

struct Square : Shape {
  long area() override { return sides; }
};

struct Refusal : std::exception {
  const char* what() const noexcept override { return "not today"; }
};

using Callback = void (*)();

SEPARATE long helper(long value) {
  return value + sink;
}

inline __attribute__((always_inline)) long weight_of(const Node* node) {
  return node->weight;
}

SEPARATE void null_read() {
  sink = weight_of(hide<Node*>(nullptr));
}

SEPARATE void null_write() {
  hide<Node*>(nullptr)->next = nullptr;
}

SEPARATE void null_memcpy() {
  std::memcpy(hide<char*>(nullptr), mode, 64 + zero);
  sink = 1;
}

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

constexpr auto junk = static_cast<unsigned long>(0xdeadbeefdeadbeef);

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

SEPARATE void misaligned_store() {
  _mm_store_ps(reinterpret_cast<float*>(hide(static_cast<char*>(std::malloc(64))) + 1), _mm_setzero_ps());
  sink = 1;
}

SEPARATE void wild_stack_pointer() {
  asm volatile("mov $0x123456789000, %%rsp; push %%rax" ::: "memory");
}
#else
SEPARATE void thrower() {
  throw std::runtime_error("disk on fire");
}
#endif

#ifdef __i386__
SEPARATE void junk_before_ret() {
  asm volatile("push $0x1234; ret" ::: "memory");
}
#endif

#ifdef __aarch64__
/// The CPU ignores a pointer's top byte, and allocators keep a tag there.
Node* with_tag(Node* node) {
  return reinterpret_cast<Node*>(hide(reinterpret_cast<unsigned long>(node) | 0xb4UL << 56));
}

SEPARATE void tagged_null_read() {
  sink = with_tag(nullptr)->weight;
}

SEPARATE void tagged_freed_list_walk() {
  auto* node = hide(new Node{1, nullptr, 4});
  Node* stale = with_tag(node);
  delete node;
  sink = reinterpret_cast<Node*>(stale->key)->weight;
}

SEPARATE void misaligned_store() {
  __atomic_store_n(reinterpret_cast<long*>(hide(static_cast<char*>(std::malloc(64))) + 15), 1, __ATOMIC_SEQ_CST);
  sink = 1;
}

SEPARATE void skewed_return() {
  volatile long zeros[4] = {};  // NOLINT(modernize-avoid-c-arrays): no call may come between them and the frame record.
  sink = helper(zeros[0]);
  asm volatile("sub sp, sp, #16" ::: "memory");
}
#endif

SEPARATE void wild_store() {
  *reinterpret_cast<volatile long*>(hide(junk)) = 1;
}

SEPARATE void read_only_store() {
  *const_cast<volatile char*>(hide("constant")) = 1;
}

SEPARATE void freed_virtual_call() {
  Shape* shape = hide<Shape*>(new Square);
  Shape* stale = hide(shape);
  delete shape;
  sink = stale->area();
}

SEPARATE void second_freed_virtual_call() {
  Shape* first = hide<Shape*>(new Square);
  Shape* second = hide<Shape*>(new Square);
  Shape* stale = hide(second);
  delete first;
  delete second;
  sink = stale->area();
}

SEPARATE void freed_list_walk() {
  auto* node = hide(new Node{1, new Node{2, nullptr, 3}, 4});
  Node* stale = hide(node);
  delete node;
  sink = stale->next->weight;
}

SEPARATE void flipped_pointer() {
  auto* node = new Node{1, nullptr, 2};
  sink = reinterpret_cast<Node*>(hide(reinterpret_cast<unsigned long>(node) ^ (1UL << 5 * sizeof(long))))->weight;
}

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

SEPARATE void write_past_a_mapping() {
  auto* page = static_cast<char*>(mmap(nullptr, 2 << 12, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  munmap(page + (1 << 12), 1 << 12);
  hide(page)[1 << 12] = 1;
}

SEPARATE __attribute__((no_stack_protector)) void zero_filled_return() {
  std::array<char, 32> buffer;
  char* start = hide(buffer.data());
  std::memset(start, 0, static_cast<char*>(__builtin_frame_address(0)) + 2 * sizeof(void*) - start);
  sink = 1;
}

SEPARATE void shrunken_file() {
  const int file = memfd_create("table", 0);
  sink = ftruncate(file, 1 << 14);
  const auto* table = static_cast<volatile char*>(mmap(nullptr, 1 << 14, PROT_READ, MAP_SHARED, file, 0));
  sink = ftruncate(file, 0);
  sink = table[0x2028] == 0 ? 1 : 2;
}

SEPARATE void smashed_canary() {
  std::array<char, 16> buffer;
  std::memset(hide(buffer.data()), 'A', 48 + zero);
  sink = 1;
}

SEPARATE void failed_assertion() {
  assert(zero == 42);
}

SEPARATE void double_free() {
  void* block = hide(std::malloc(32));
  void* again = hide(block);
  std::free(block);
  std::free(again);
  sink = 1;
}

SEPARATE void uncaught_error() {
  throw std::runtime_error("disk on fire");
}

SEPARATE void uncaught_custom() {
  throw Refusal();
}

SEPARATE void uncaught_number() {
  throw 7;
}

SEPARATE void plain_abort() {
  std::abort();
}

SEPARATE void abort_while_handling() {
  try {
    thrower();
  } catch (const std::runtime_error&) {
    std::terminate();
  }
}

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

SEPARATE void killed_by_child() {
  const pid_t process = getpid();
  const pid_t thread = gettid();
  if (fork() == 0) _exit(tgkill(process, thread, SIGSEGV));
  for (;;) pause();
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

SEPARATE void patched_code() {
  auto* code = reinterpret_cast<unsigned char*>(hide(null_write));
  mprotect(code - reinterpret_cast<unsigned long>(code) % 4096, 8192, PROT_READ | PROT_WRITE | PROT_EXEC);
  code[0] = 0x0f;
  code[1] = 0x0b;
  hide(null_write)();
  sink = 1;
}

SEPARATE void huge_heap() {
  constexpr auto size = static_cast<std::size_t>(4ULL << 30);
  std::memset(hide(std::malloc(size)), 1, size);
  null_write();
}

/// A heap with live and freed blocks of many sizes.
Node* random_block(std::mt19937_64& random) {
  std::vector<void*> blocks(2000);
  for (void*& block : blocks) block = std::calloc(1, sizeof(Node) + random() % 400);
  for (std::size_t i = 0; i < blocks.size(); i += 3) std::free(blocks[i]);
  return static_cast<Node*>(blocks[random() % 600 * 3 + 1]);
}

SEPARATE void random_flip() {
  std::mt19937_64 random(seed);
  const auto node = reinterpret_cast<unsigned long>(random_block(random));
  for (;;) sink = reinterpret_cast<Node*>(hide(node ^ (1UL << random() % 64)))->weight;
}

SEPARATE void random_wild_pointer() {
  std::mt19937_64 random(seed);
  const auto node = reinterpret_cast<unsigned long>(random_block(random));
  const auto heap_end = reinterpret_cast<unsigned long>(sbrk(0));
  auto* mapping = static_cast<char*>(mmap(nullptr, 3 << 12, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  munmap(mapping + (2 << 12), 1 << 12);
  const auto mapping_end = reinterpret_cast<unsigned long>(mapping + (2 << 12));
  for (;;) {
    const std::array<std::uint64_t, 7> pointers = {random(),
                                                   random() >> 17,
                                                   random() >> 32,
                                                   node ^ (random() >> 32),
                                                   node + (random() >> 36 << 4),
                                                   heap_end + random() % 64 * 16,
                                                   mapping_end + random() % 256};
    sink = reinterpret_cast<Node*>(hide<unsigned long>(pointers.at(seed % pointers.size())))->key;
  }
}

SEPARATE void run_mode() {
#define MODE(name) \
  if (std::strcmp(mode, #name) == 0) name()
  MODE(null_read);
  MODE(null_write);
  MODE(null_memcpy);
  MODE(null_call);
  MODE(null_member_call);
  MODE(null_tail_call);
  MODE(wild_call);
  MODE(impossible_call);
  MODE(zeroed_return);
  MODE(return_zeroed_by_callee);
  MODE(overflowed_return);
#ifdef __x86_64__
  MODE(skewed_pops);
  MODE(unwinding_race);
  MODE(wild_stack_pointer);
#endif
#ifdef __aarch64__
  MODE(tagged_null_read);
  MODE(tagged_freed_list_walk);
#else
  MODE(junk_before_ret);
#endif
#ifndef __i386__
  MODE(skewed_return);
  MODE(misaligned_store);
#endif
  MODE(wild_store);
  MODE(read_only_store);
  MODE(freed_virtual_call);
  MODE(second_freed_virtual_call);
  MODE(freed_list_walk);
  MODE(flipped_pointer);
  MODE(endless_recursion);
  MODE(oversized_frame);
  MODE(write_past_a_mapping);
  MODE(zero_filled_return);
  MODE(shrunken_file);
  MODE(smashed_canary);
  MODE(failed_assertion);
  MODE(double_free);
  MODE(uncaught_error);
  MODE(uncaught_custom);
  MODE(uncaught_number);
  MODE(plain_abort);
  MODE(abort_while_handling);
  MODE(divide_by_zero);
  MODE(divide_overflow);
  MODE(deliberate_trap);
  MODE(breakpoint);
  MODE(undefined_instruction);
  MODE(deep_stack);
  MODE(pushed_arguments);
  MODE(looping_stack);
  MODE(killed_by_child);
  MODE(fault_in_vdso);
  MODE(called_from_generated_code);
  MODE(fault_in_signal_handler);
  MODE(patched_code);
  MODE(huge_heap);
  MODE(random_flip);
  MODE(random_wild_pointer);
  sink = 2;
}

SEPARATE void middle(long depth) {
  run_mode();
  sink = helper(depth) + depth;
}

SEPARATE void* outer(void* handler) {
  install_fatal_handler(static_cast<const char*>(handler));
  middle(sink + 3);
  sink = 3;
  return nullptr;
}

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  mode = argv[1];
  if (argc > 4) seed = std::strtoul(argv[4], nullptr, 10);
  if (std::strcmp(argv[3], "thread") == 0) {
    pthread_t thread{};
    pthread_create(&thread, nullptr, outer, argv[2]);
    pthread_join(thread, nullptr);
  } else {
    outer(argv[2]);
  }
  return 0;
}
