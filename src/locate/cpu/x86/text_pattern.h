#pragma once

#include <string_view>
#include <vector>

#include "locate/cpu/x86/decoding.h"

namespace inquest::locate_x86 {

/// Matches instructions against a line of disassembly, in Intel or AT&T syntax.
class TextPattern {
 public:
  explicit TextPattern(const PastedInstruction& instruction);

  /// If the mnemonic is unknown, only the operands and the length are compared.
  bool knows_mnemonic() const { return !mnemonics_.empty(); }

  /// The quick test, by mnemonic and length.
  bool may_match(const ZydisDecodedInstruction& outline) const;
  /// The length of the instruction at the address if it matches, else 0.
  std::size_t match(const CodeImage& image, Address address) const;
  static std::size_t padding_at(const CodeImage& image, Address address);
  /// Bytes that any match in a linked 64-bit file holds somewhere.
  const Bytes& required_bytes() const { return required_bytes_; }

 private:
  void read_operands(std::string_view operands);
  bool has_registers(const ZydisInstruction& decoded) const;
  bool has_numbers(const CodeImage& image, Address address, const ZydisInstruction& decoded) const;

  /// The lengths that it may have.
  Range lengths_;
  std::vector<ZydisMnemonic> mnemonics_;
  /// In Intel's order.
  std::vector<ZydisRegister> registers_;
  std::vector<std::uint64_t> numbers_;
  Bytes required_bytes_;
};

}  // namespace inquest::locate_x86
