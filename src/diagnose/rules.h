#pragma once

#include <optional>

#include "diagnose/crash.h"

namespace inquest {

/// Tries the rules in order, and takes the first answer. The last rule always has one.
Diagnosis apply_rules(const Crash& crash);

/// Each is one file in mechanisms/.
namespace rules {
std::optional<Diagnosis> abort(const Crash& crash);
std::optional<Diagnosis> assertion(const Crash& crash);
std::optional<Diagnosis> bit_flip(const Crash& crash);
std::optional<Diagnosis> code_replaced(const Crash& crash);
std::optional<Diagnosis> code_unloaded(const Crash& crash);
std::optional<Diagnosis> deadlock(const Crash& crash);
std::optional<Diagnosis> division_by_zero(const Crash& crash);
std::optional<Diagnosis> external_signal(const Crash& crash);
std::optional<Diagnosis> flipped_jump(const Crash& crash);
std::optional<Diagnosis> heap_corruption(const Crash& crash);
std::optional<Diagnosis> illegal_instruction(const Crash& crash);
std::optional<Diagnosis> library_death(const Crash& crash);
std::optional<Diagnosis> misaligned_access(const Crash& crash);
std::optional<Diagnosis> null_dereference(const Crash& crash);
std::optional<Diagnosis> reported_exception(const Crash& crash);
std::optional<Diagnosis> shadow_stack(const Crash& crash);
std::optional<Diagnosis> shifted_stack(const Crash& crash);
std::optional<Diagnosis> stack_overflow(const Crash& crash);
std::optional<Diagnosis> stack_smash(const Crash& crash);
std::optional<Diagnosis> truncated_mapping(const Crash& crash);
std::optional<Diagnosis> uncaught_exception(const Crash& crash);
std::optional<Diagnosis> use_after_free(const Crash& crash);
std::optional<Diagnosis> wild_jump(const Crash& crash);
std::optional<Diagnosis> wild_pointer(const Crash& crash);
Diagnosis unknown(const Crash& crash);
}  // namespace rules

}  // namespace inquest
