#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <string>

#include "base/bytes.h"

namespace inquest {

/// One x86 or x86-64 instruction, as Zydis sees it.
struct ZydisInstruction {
  ZydisDecodedInstruction info;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;

  bool decode(unsigned pointer_size, ByteView bytes);
  /// In Intel syntax.
  std::string text(Address address) const;
};

const ZydisDecoder& zydis_decoder(unsigned pointer_size);

}  // namespace inquest
