#include "diagnose/rules.h"

#include <algorithm>

namespace inquest {

Diagnosis apply_rules(const Crash& crash) {
  // Within each group, a rule with specific evidence comes before any that it could be mistaken for.
  constexpr std::array ordered = {
      rules::reported_exception, rules::deadlock,
      rules::external_signal,

      rules::stack_smash,        rules::uncaught_exception,
      rules::stack_overflow,     rules::heap_corruption,
      rules::assertion,          rules::abort,

      rules::division_by_zero,   rules::illegal_instruction,

      rules::truncated_mapping,  rules::use_after_free,
      rules::wild_jump,          rules::null_dereference,
      rules::misaligned_access,  rules::bit_flip,
      rules::wild_pointer,
  };
  // These depend on what Linux's signals mean.
  constexpr std::array only_on_linux = {rules::external_signal, rules::truncated_mapping};
  for (const auto rule : ordered) {
    if (crash.image.process().system != System::gnu_linux && std::ranges::count(only_on_linux, rule) > 0) continue;
    if (auto diagnosis = rule(crash); diagnosis && crash.may_be(diagnosis->mechanism)) return std::move(*diagnosis);
  }
  return rules::unknown(crash);
}

}  // namespace inquest
