#pragma once

#include <unordered_map>

#include "arch/decoders/aarch64_code.h"
#include "locate/cpu/aarch64/assembly_text.h"
#include "locate/images/code_image.h"

namespace inquest::locate_aarch64 {

/// Matches instructions against a line of disassembly.
class TextPattern {
 public:
  explicit TextPattern(const PastedInstruction& instruction);

  /// The length of the instruction at the address if it matches, else 0.
  std::size_t match(CodeImage& image, Address address) const;
  static std::size_t padding_at(const CodeImage& image, Address address) {
    return aarch64::word_at(image.code_at(address), 0) == aarch64::nop ? aarch64::instruction_size : 0;
  }

 private:
  enum class Similarity : std::uint8_t { none, except_numbers, whole };

  Similarity compare(aarch64::Word word) const;

  AssemblyText text_;
  /// Bit n is set if the line names register n.
  std::uint32_t registers_ = 0;
  /// A cache, because disassembly is slow and a program repeats many words.
  mutable std::unordered_map<aarch64::Word, Similarity> compared_;
};

}  // namespace inquest::locate_aarch64
