#pragma once

#include <unordered_map>

#include "arch/aarch64_code.h"
#include "locate/images/code_image.h"
#include "locate/snippet/aarch64_syntax.h"

namespace inquest {

/// What a line of AArch64 disassembly says of its instruction.
class Aarch64Pattern {
 public:
  explicit Aarch64Pattern(const PastedInstruction& instruction);

  /// The length of the instruction at the address if it matches, else 0.
  std::size_t match(CodeImage& image, Address address) const;

 private:
  enum class Likeness : std::uint8_t { none, but_for_numbers, whole };

  Likeness compare(aarch64::Word word) const;

  Aarch64Text text_;
  /// Bit n is set if the line names register n.
  std::uint32_t registers_ = 0;
  /// Disassembly is slow, and a program repeats its words.
  mutable std::unordered_map<aarch64::Word, Likeness> compared_;
};

}  // namespace inquest
