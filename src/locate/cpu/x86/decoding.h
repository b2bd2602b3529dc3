#pragma once

#include <optional>
#include <vector>

#include "arch/decoders/zydis_support.h"
#include "locate/images/code_image.h"

namespace inquest::locate_x86 {

/// Decodes without operands, which is several times as fast.
std::optional<ZydisDecodedInstruction> decode_outline(unsigned pointer_size, ByteView code);

/// A displacement or an immediate that is wide enough to hold an address.
struct WideOperand {
  std::size_t offset = 0;
  std::size_t size = 0;
  /// A branch's distance, or an offset from the instruction pointer or the thread pointer. Relinking always changes it.
  bool is_relative = false;
  /// An immediate within the first page, where nothing is ever loaded.
  bool is_small_constant = false;
};

std::vector<WideOperand> wide_operands(const ZydisDecodedInstruction& instruction);

/// The GOT, if the code addresses data relative to it, as 32-bit position-independent code does (i386 psABI).
inline std::optional<Address> got_base(const CodeImage& image) {
  return image.architecture.pointer_size == 4 ? image.layout.got : std::nullopt;
}

/// Whether an operand of the instruction at `start` is one that linking or loading changes.
bool holds_address(const CodeImage& image, Address start, const WideOperand& operand);

}  // namespace inquest::locate_x86
