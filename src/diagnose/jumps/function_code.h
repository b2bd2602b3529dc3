#pragma once

#include <optional>
#include <vector>

#include "dump/process_image.h"

namespace inquest {

/// One unbroken run of a function's instructions.
struct FunctionCode : Range {
  std::span<const Instruction> instructions;
  std::shared_ptr<const std::vector<Instruction>> storage;
};

/// Empty if the function's extent is not known.
FunctionCode function_code(ProcessImage& image, Address inside);

/// The function at `entry`, and all that it reaches by direct jumps: its cold parts and its tail calls.
std::vector<FunctionCode> code_reached_from(ProcessImage& image, Address entry);

/// Where a call went. `registers` are the caller's after it, so an indirect call may not be decidable.
std::optional<Address> callee_of(ProcessImage& image, const Instruction& call, const Registers& registers);

/// The direct calls to a function from its own module.
std::vector<Instruction> direct_calls_to(ProcessImage& image, Address function);

/// The distance from the stack pointer at a call up to the frame's canonical address, if that is fixed.
std::optional<std::uint64_t> frame_size_at(ProcessImage& image, const Instruction& call);

/// How far under the stack pointer at a call its return address is put: by the call itself, or else by the callee.
std::optional<std::uint64_t> saved_return_depth(ProcessImage& image, const Instruction& call);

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
