#pragma once

// AArch64 code holds addresses in fields of bits, most often split between an adrp and a later instruction.

#include "arch/aarch64_code.h"
#include "locate/images/code_image.h"

namespace inquest {

/// The bits of an instruction that are an address, or may be, as far as the instruction alone can tell.
aarch64::Word possible_address_bits(aarch64::Word word);

/// The bits of the instruction at `address` that linking changes.
aarch64::Word address_bits(CodeImage& image, Address address);

/// Whether a linker that found an address to be near could have turned one of these instructions into the other.
bool may_be_relaxed(aarch64::Word first, aarch64::Word second);

}  // namespace inquest
