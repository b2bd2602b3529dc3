#pragma once

// Tells an index from a pointer by the arithmetic that made it.

#include "code/value_flow.h"

namespace inquest {

/// Whether the location holds a number that cannot be a pointer.
bool is_index(ProcessImage& image, ValueFlow& flow, Location location, std::size_t point);

/// A value that is `constant` plus an unknown multiple of `factor`.
struct IndexForm {
  std::uint64_t constant = 0;
  std::uint64_t factor = 1;
};

IndexForm form_of_index(ValueFlow& flow, Location location, std::size_t point);

/// Whether the definition adds a constant to its own earlier result, as a loop does.
bool is_loop_step(ValueFlow& flow, const Definition& definition, Location location);

}  // namespace inquest
