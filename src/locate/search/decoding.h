#pragma once

#include <optional>
#include <vector>

#include "arch/zydis_support.h"
#include "locate/images/code_image.h"

namespace inquest {

constexpr std::size_t longest_instruction = ZYDIS_MAX_INSTRUCTION_LENGTH;

/// Decodes without operands, which is several times as fast.
std::optional<ZydisDecodedInstruction> decode_outline(unsigned pointer_size, ByteView code);

/// The text is empty if the bytes are no instruction.
struct ListedInstruction {
  std::size_t length = 0;
  std::string text;
};

/// The instruction at `address`, on any CPU, written as if it stood at `shown`.
ListedInstruction list_instruction(const CodeImage& image, Address address, Address shown);

/// A displacement or an immediate that is wide enough to hold an address.
struct WideOperand {
  std::size_t offset = 0;
  std::size_t size = 0;
  /// A branch's distance, or an offset from the instruction pointer or the thread pointer.
  bool always_moves = false;
  /// An immediate below the first page, where nothing is ever loaded.
  bool is_small_constant = false;
};

std::vector<WideOperand> wide_operands(const ZydisDecodedInstruction& instruction);

/// Whether an operand of the instruction at `start` is one that linking or loading changes.
bool holds_address(const CodeImage& image, Address start, const WideOperand& operand);

/// The starts of the instructions that overlap `wanted`, found by decoding from the routine's start.
/// Where no routine is known it decodes from a little way back, as x86 code soon falls into step.
std::vector<Address> instruction_starts(CodeImage& image, Range wanted);

/// For each byte of `range`, whether it belongs to an address. `starts` are its instructions.
std::vector<bool> address_bytes(CodeImage& image, Range range, const std::vector<Address>& starts);

}  // namespace inquest
