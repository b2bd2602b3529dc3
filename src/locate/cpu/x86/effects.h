#pragma once

#include "locate/cpu/x86/plain_instruction.h"
#include "locate/similar/data_flow.h"

namespace inquest::locate_x86 {

/// Tells `flow` what the instruction does. `name` is the hash of the name that a paste gives to its target, or 0.
void trace_instruction(PlainInstruction instruction, Range extent, std::uint32_t name, DataFlow& flow);

}  // namespace inquest::locate_x86
