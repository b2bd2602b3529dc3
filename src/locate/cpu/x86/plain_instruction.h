#pragma once

#include <Zydis/Zydis.h>
#include <array>
#include <optional>
#include <string_view>

#include "base/bytes.h"

namespace inquest::locate_x86 {

/// General registers have their numbers in the encoding; vector and mask registers follow.
namespace numbers {
constexpr std::uint8_t rax = 0, rdx = 2, rsp = 4, rbp = 5, first_vector = 16, first_mask = 48, none = 255;
}

struct PlainOperand {
  enum Kind : std::uint8_t { reg, number, memory };

  Kind kind = reg;
  /// The register, or the base of a memory operand.
  std::uint8_t base = numbers::none;
  std::uint8_t index = numbers::none;
  std::uint8_t scale = 0;
  /// In bytes; 0 if the text does not say.
  std::uint8_t size = 0;
  /// `value` is an address, which a rebuild changes.
  bool is_address = false;
  bool is_thread_local = false;
  std::int64_t value = 0;
};

/// An instruction as far as both its bytes and any debugger's text show it.
struct PlainInstruction {
  ZydisMnemonic mnemonic = ZYDIS_MNEMONIC_INVALID;
  /// In Intel's order.
  std::array<PlainOperand, 4> operands;
  std::size_t operand_count = 0;
  /// Of a direct call, jump or branch.
  std::optional<Address> target;

  void add(const PlainOperand& operand) {
    if (operand_count < operands.size()) operands.at(operand_count++) = operand;
  }
};

/// Nothing if the bytes are not an instruction; else the instruction and its length.
std::optional<std::pair<PlainInstruction, std::size_t>> decode_plain(const ZydisDecoder& decoder, ByteView code,
                                                                     Address address);

/// Reads AT&T or Intel syntax. Nothing if the mnemonic is unknown, or if an operand is not one.
std::optional<PlainInstruction> parse_plain(std::string_view text);

}  // namespace inquest::locate_x86
