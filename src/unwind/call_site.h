#pragma once

#include <vector>

#include "dump/process_image.h"

namespace inquest {

/// The calls that could have left `return_address`, a direct call first. Calls to something that is not code, and calls
/// that only fetch the program counter, are left out.
std::vector<Instruction> calls_before(ProcessImage& image, Address return_address);

/// Whether `address` follows a call instruction. If the code is missing, any plausible address in code is accepted.
bool may_be_return_address(ProcessImage& image, Address address);

}  // namespace inquest
