#pragma once

// AArch64 code holds addresses in bit fields, most often split between an adrp and a later instruction.

#include "arch/decoders/aarch64_code.h"
#include "locate/images/code_image.h"

namespace inquest::locate_aarch64 {

/// As a base register, number 31 is the stack pointer.
constexpr unsigned stack_pointer_number = 31;

/// Ignores an epilogue's `ldp` from the stack, because the code after an epilogue is reached by a branch from before
/// it.
bool changes_register(aarch64::Word word, unsigned reg);

/// The bits of an instruction that may hold an address, judged by the instruction alone.
aarch64::Word possible_address_bits(aarch64::Word word);

/// The bits of the instruction at `address` that linking changes.
aarch64::Word address_bits(CodeImage& image, Address address);

/// Whether linker relaxation could have turned one of these instructions into the other.
bool may_be_relaxed(aarch64::Word first, aarch64::Word second);

}  // namespace inquest::locate_aarch64
