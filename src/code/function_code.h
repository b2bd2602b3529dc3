#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "dump/process_image.h"
#include "unwind/unwinder.h"

namespace inquest {

/// One contiguous range of a function's instructions.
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

/// The call that an outer frame is in.
std::optional<Instruction> call_in(ProcessImage& image, const RawFrame& frame);

/// The code that ran in one frame of a stack.
struct FrameCode {
  /// With the cold parts, and the functions that it reached by tail calls.
  std::vector<FunctionCode> parts;
  /// 0 if only a cold part is known.
  Address entry = 0;
  /// The next frame's call led to `entry`, so its arguments are this code's.
  bool is_callee = false;
  /// That call's target is not known. It may have led to another function, which came here by a tail call.
  bool is_callee_assumed = false;
};
FrameCode code_of_frame(ProcessImage& image, const RawStack& stack, std::size_t index);

/// The function that frame `index` called may have left by a tail call for the next inner frame's, and so have no
/// frame. This is that jump.
std::optional<Instruction> tail_call_under(ProcessImage& image, const RawStack& stack, std::size_t index);

/// Whether the function has no way back to its caller.
bool never_returns(ProcessImage& image, Address function);

/// Whether `target` is a lazily bound PLT stub that has never been called.
bool is_unbound_stub(ProcessImage& image, Address target);

/// The direct calls to a function from its own module; 256 at most.
std::vector<Instruction> direct_calls_to(ProcessImage& image, Address function);

}  // namespace inquest
