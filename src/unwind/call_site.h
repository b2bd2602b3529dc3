#pragma once

#include <optional>
#include <vector>

#include "dump/process_image.h"

namespace inquest {

/// The call instructions that could end at `return_address`. x86 cannot be decoded backwards with certainty, so
/// there may be more than one; a direct call comes first.
std::vector<Instruction> calls_before(ProcessImage& image, Address return_address);

/// i386 code learns its own address by a call that does nothing else. `calls_before` leaves such calls out.
bool only_reads_pc(ProcessImage& image, const Instruction& call);

/// Whether `address` is code that follows a call. Where the code is not at hand, being code is enough.
bool may_be_return_address(ProcessImage& image, Address address);

/// Follows a PLT stub or any other bare jump to the code behind it.
Address through_stubs(ProcessImage& image, Address target);

}  // namespace inquest
