#pragma once

#include <vector>

#include "diagnose/jumps/explanation.h"

namespace inquest {

/// A call to which a function should have returned, and the caller's frame as it would then be.
struct ReturnPoint {
  Instruction call;
  RawFrame frame;
};

/// With the return address at `return_slot` gone, finds the calls that it can have pointed after: those whose frame
/// reaches exactly from there to the next sound return address. `suspects` are functions that may have returned.
std::vector<ReturnPoint> find_return_points(const Crash& crash, Address return_slot,
                                            const std::vector<Address>& suspects);

}  // namespace inquest
