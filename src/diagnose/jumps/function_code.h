#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "dump/process_image.h"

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

/// The direct calls to a function from its own module.
std::vector<Instruction> direct_calls_to(ProcessImage& image, Address function);

}  // namespace inquest
