// Really crashes in one way: crasher MODE HANDLER main|thread [SEED].
// Each mode is a function of the same name in crasher/, reached by outer -> middle -> run_mode.

#include <pthread.h>

#include <cstdlib>
#include <cstring>

#include "crasher/aborts.h"
#include "crasher/heap.h"
#include "crasher/jumps.h"
#include "crasher/pointers.h"
#include "crasher/signals.h"
#include "crasher/stacks.h"
#include "fatal_handlers.h"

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
