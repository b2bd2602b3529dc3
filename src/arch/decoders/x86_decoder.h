#pragma once

#include <optional>
#include <span>
#include <string>

#include "arch/instruction.h"

namespace inquest {

/// `encoding_order` lists the architecture's general registers in the order in which instructions number them.
std::optional<Instruction> decode_x86(const Architecture& architecture, std::span<const Register> encoding_order,
                                      ByteView bytes, Address address);

/// In Intel syntax; empty if the bytes are not an instruction.
std::string disassemble_x86(unsigned pointer_size, ByteView bytes, Address address);

}  // namespace inquest
