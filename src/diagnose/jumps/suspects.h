#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "diagnose/jumps/lost_caller.h"

namespace inquest {

/// A function that can have returned through an overwritten address.
struct Suspect {
  /// Those that fit the registers; never empty.
  std::vector<Exit> exits;
  /// Where it keeps its return address.
  Address return_slot = 0;
  /// The calls to it that fit the stack.
  std::vector<ReturnPoint> points;
  /// An instruction of its own that writes to its return slot, or hands that slot's address to a callee.
  std::optional<Instruction> store;
  std::optional<Leftover> leftover;
  bool is_runtime = false;
  /// Had it just run, it would have left a return address that is not there, unless the damage took that too.
  bool lacks_leftover = false;
  /// The words under its return address hold the same value, as after an overflow of one of its buffers.
  bool overflowed = false;
  /// A register holds an address that its last instructions put there.
  bool left_an_address = false;

  /// Its signs, the weightiest first.
  auto rank() const {
    return std::tuple(!is_runtime, !lacks_leftover, overflowed, store.has_value(), leftover || left_an_address);
  }
  Address address() const { return exits.front().instruction.address; }
};

struct Suspects {
  std::map<Address, Suspect> by_start;
  /// All the calls that the lost return address can have pointed after.
  std::vector<ReturnPoint> points;
  /// Those of them that are indirect, and whose target can no longer be told.
  std::vector<ReturnPoint> undecided;
};

/// Takes the jump for a return, and finds the functions that can have made it.
Suspects find_suspects(const Crash& crash, const BadJump& jump);

}  // namespace inquest
