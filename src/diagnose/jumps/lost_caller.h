#pragma once

#include <vector>

#include "diagnose/jumps/explanation.h"

namespace inquest {

/// A call to which a function should have returned, and the caller's frame as it would then be.
struct ReturnPoint {
  Instruction call;
  RawFrame frame;
};

/// Recovers the caller when the return address at `return_slot` has been overwritten. A call qualifies if its
/// function's frame exactly fills the stack from that slot up to the next valid return address. `candidates` are the
/// functions that may have returned.
std::vector<ReturnPoint> find_return_points(const Crash& crash, Address return_slot,
                                            const std::vector<Address>& candidates);

}  // namespace inquest
