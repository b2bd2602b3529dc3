#pragma once

#include <vector>

#include "model/frame.h"

namespace inquest {

/// A run of `period` frames that occurs `repeats` times in a row.
struct Recursion {
  std::size_t period = 1;
  std::size_t repeats = 1;
};

/// The recursion that starts at `start`, if it is deep enough to be worth collapsing; else a single frame.
Recursion recursion_at(const std::vector<Frame>& frames, std::size_t start);

}  // namespace inquest
