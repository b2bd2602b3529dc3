#pragma once

#include "diagnose/crash.h"

namespace inquest {

/// The value that made an instruction fault, and its trail.
struct BadValue {
  enum class Role : std::uint8_t { data_pointer, code_pointer, divisor };

  Role role = Role::data_pointer;
  Trail trail;
  /// The stack that the trail's flows read, where that is not the fault's.
  std::unique_ptr<RawStack> stack;
};

/// Nothing if the mechanism has no such value, or the dump lacks the code.
std::optional<BadValue> find_bad_value(const Crash& crash, const Diagnosis& diagnosis, TrailRules rules);

/// The diagnosis's stack. After a bad call, the frame that made it has all its registers, as nothing has run since.
RawStack stack_with_registers(const Crash& crash, const Diagnosis& diagnosis);

}  // namespace inquest
