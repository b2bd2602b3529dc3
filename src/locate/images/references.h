#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace inquest {

/// A place that calls or mentions a routine.
struct Reference {
  enum Kind : std::uint8_t { call, jump, address, table };
  /// In code, the operand that holds the target.
  Address site = 0;
  Address target = 0;
  Kind kind = call;
};

/// The references whose target is in the range. `sorted` is sorted by target.
std::vector<Reference> references_in(const std::vector<Reference>& sorted, Range targets);
void sort_by_target(std::vector<Reference>& references);

}  // namespace inquest
