#pragma once

#include <vector>

#include "arch/function_exit.h"
#include "code/function_code.h"

namespace inquest {

std::vector<FunctionExit> exits_of(ProcessImage& image, const FunctionCode& code);

/// Whether the registers are as they must be if `exit` was just taken from a frame whose last word is at `return_slot`.
bool exit_matches(ProcessImage& image, const FunctionExit& exit, const Registers& registers, Address return_slot);

}  // namespace inquest
