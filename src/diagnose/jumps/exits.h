#pragma once

#include <optional>
#include <vector>

#include "diagnose/jumps/function_code.h"

namespace inquest {

/// A way out of a function, by `ret` or by an indirect tail jump.
struct Exit {
  Instruction instruction;
  /// The registers popped on the way to it, last first.
  std::vector<Register> pops;
  /// The first of those pops, or the load of the link register, where all the saved registers are still on the stack.
  Address epilogue = 0;
  /// It reloads the stack pointer from the frame pointer, which would repair a skew.
  bool restores_sp = false;
  /// A push directly before it.
  std::optional<Instruction> push;
  /// The instruction that authenticates the return address.
  std::optional<Address> check;
  /// The registers that the last instructions before it set to constants.
  Registers constants;
  /// The distance from the frame's end to its saved return address.
  std::int64_t return_offset = 0;

  /// Whether each restored register still equals its word in the frame that ended just above `return_slot`, as it
  /// must if this exit was just taken.
  bool fits(ProcessImage& image, const Registers& registers, Address return_slot) const;
  /// Whether `address` is the instruction that leaves, or one that checks the return address for it.
  bool is_at(Address address) const { return address == instruction.address || address == check; }
};

std::vector<Exit> exits_of(ProcessImage& image, const FunctionCode& code);

}  // namespace inquest
