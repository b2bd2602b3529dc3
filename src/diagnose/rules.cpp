#include "diagnose/rules.h"
#include "diagnose/doubts.h"

#include <algorithm>

namespace inquest {

Diagnosis apply_rules(const Crash& crash) {
  // Within each group, a rule with specific evidence comes before any that it could be mistaken for.
  constexpr std::array ordered = {
      // The system, or another process, says what happened.
      rules::reported_exception,
      rules::deadlock,
      rules::external_signal,
      // The code or the stack is not what it seems, so that any later rule could be misled.
      rules::code_replaced,
      rules::shifted_stack,
      rules::shadow_stack,
      rules::stack_smash,
      // The process ended itself, or ran out of stack.
      rules::library_death,
      rules::uncaught_exception,
      rules::stack_overflow,
      rules::heap_corruption,
      rules::assertion,
      rules::abort,
      // An instruction faulted.
      rules::division_by_zero,
      rules::illegal_instruction,
      rules::truncated_mapping,
      rules::use_after_free,
      rules::code_unloaded,
      rules::flipped_jump,
      rules::wild_jump,
      rules::null_dereference,
      rules::misaligned_access,
      rules::bit_flip,
      rules::wild_pointer,
  };
  // These depend on what Linux's signals mean.
  constexpr std::array only_on_linux = {rules::external_signal, rules::truncated_mapping, rules::code_replaced,
                                        rules::code_unloaded};
  for (const auto rule : ordered) {
    if (crash.image.process().system != System::gnu_linux && std::ranges::count(only_on_linux, rule) > 0) continue;
    auto diagnosis = rule(crash);
    if (!diagnosis || !crash.may_be(diagnosis->mechanism)) continue;
    temper(crash, *diagnosis);
    return std::move(*diagnosis);
  }
  return rules::unknown(crash);
}

}  // namespace inquest
