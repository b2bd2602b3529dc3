#pragma once

#include <optional>
#include <vector>

#include "arch/instruction.h"

namespace inquest {

/// One way out of a function, by a return or an indirect tail jump, together with the epilogue that leads to it.
struct FunctionExit {
  Instruction instruction;
  /// The registers that the epilogue pops, the last one first.
  std::vector<Register> pops;
  /// The address of the first pop, or of the load of the link register. There, every saved register is still on the
  /// stack.
  Address epilogue = 0;
  /// The epilogue reloads the stack pointer from the frame pointer, which would repair a skewed stack pointer.
  bool restores_sp = false;
  /// A push that comes directly before `instruction`.
  std::optional<Instruction> push;
  /// The address of the instruction that authenticates the return address.
  std::optional<Address> authentication;
  /// The registers that the last instructions before the exit set to constants.
  Registers constants;
  /// The offset of the saved return address from the canonical frame address; 0 if the function does not save it.
  std::int64_t return_offset = 0;

  /// Whether `address` is the exit instruction, or the instruction that authenticates its return address.
  bool is_at(Address address) const { return address == instruction.address || address == authentication; }
};

}  // namespace inquest
