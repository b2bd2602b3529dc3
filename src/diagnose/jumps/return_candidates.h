#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "diagnose/jumps/lost_caller.h"

namespace inquest {

/// A function that can have returned through an overwritten address.
struct ReturnCandidate {
  /// Its exits that match the registers; never empty.
  std::vector<FunctionExit> exits;
  /// Where it keeps its return address.
  Address return_slot = 0;
  /// The calls to it that fit the stack.
  std::vector<ReturnPoint> points;
  /// An instruction of its own that writes to its return slot, or passes that slot's address to a callee.
  std::optional<Instruction> store;
  /// A stale return address of one of its own calls, at the depth that its frame size implies.
  std::optional<StaleReturn> stale_return;
  bool is_runtime = false;
  /// Evidence against it: the function always makes a call, but that call's stale return address is not on the stack.
  bool lacks_stale_return = false;
  /// The words below its return address hold the same value, as after an overflow of one of its buffers.
  bool overflowed = false;
  /// A register holds an address that its last instructions put there.
  bool left_an_address = false;

  /// Orders candidates by their evidence, the strongest kind first.
  auto rank() const {
    return std::tuple(!is_runtime, !lacks_stale_return, overflowed, store.has_value(), stale_return || left_an_address);
  }
  Address address() const { return exits.front().instruction.address; }
};

struct ReturnCandidates {
  std::map<Address, ReturnCandidate> by_start;
  /// All the calls that the overwritten return address may have followed.
  std::vector<ReturnPoint> points;
  /// The indirect calls among them whose target can no longer be computed.
  std::vector<ReturnPoint> undecided;
};

/// Assumes that the jump was a return, and finds the functions that could have made it.
ReturnCandidates find_return_candidates(const Crash& crash, const BadJump& jump);

}  // namespace inquest
