#pragma once

#include <optional>

#include "arch/aarch64_code.h"
#include "locate/images/code_image.h"

namespace inquest {

/// What a linked instruction does with an address: a branch to it, or an adrp and the instruction that completes it.
/// A call or a jump through a slot has the slot as its target.
std::optional<Reference> aarch64_reference_at(const CodeBlock& block, std::size_t offset);

/// An epilogue's loads of pairs do not count, as the code after them is reached from before them.
bool changes_register(aarch64::Word word, unsigned reg);

constexpr unsigned aarch64_stack_pointer = 31;

}  // namespace inquest
