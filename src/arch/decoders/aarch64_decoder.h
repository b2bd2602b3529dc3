#pragma once

#include <optional>
#include <string>

#include "arch/instruction.h"

namespace inquest::aarch64 {

/// The assembly text, with addresses made absolute; empty if the bytes are not an instruction.
std::string disassemble(ByteView bytes, Address address);

std::optional<Instruction> decode(ByteView bytes, Address address);

}  // namespace inquest::aarch64
