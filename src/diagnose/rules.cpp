#include "diagnose/rules.h"

namespace inquest {

Diagnosis apply_rules(const Crash& crash) {
  // Within each group, a rule with specific evidence comes before any that it could be mistaken for.
  constexpr std::array ordered = {
      rules::deadlock,          rules::external_signal,

      rules::stack_smash,       rules::uncaught_exception,  rules::stack_overflow,
      rules::heap_corruption,   rules::assertion,           rules::abort,

      rules::division_by_zero,  rules::illegal_instruction,

      rules::truncated_mapping, rules::use_after_free,      rules::wild_jump,
      rules::null_dereference,  rules::misaligned_access,   rules::bit_flip,
      rules::wild_pointer,
  };
  for (const auto rule : ordered) {
    if (auto diagnosis = rule(crash); diagnosis && crash.may_be(diagnosis->mechanism)) return std::move(*diagnosis);
  }
  return rules::unknown(crash);
}

}  // namespace inquest
