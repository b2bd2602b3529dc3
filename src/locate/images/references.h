#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace inquest {

/// A place that calls or mentions a routine.
struct Reference {
  enum Kind : std::uint8_t { call, jump, address, table };
  /// In code, the operand that holds the target.
  Address site = 0;
  Address target = 0;
  Kind kind = call;
};

namespace opcodes {
constexpr std::uint8_t call = 0xe8, jump = 0xe9, short_jump = 0xeb, indirect = 0xff, lea = 0x8d, load = 0x8b;
}

/// Whether an x86 opcode that ends in these two bytes takes a 32-bit distance.
constexpr bool is_direct_branch(std::uint8_t before, std::uint8_t last) {
  return last == opcodes::call || last == opcodes::jump || (before == 0x0f && (last & 0xf0) == 0x80);
}

/// The references, among some sorted by target, whose target is in the range.
std::vector<Reference> references_in(const std::vector<Reference>& sorted, Range targets);
void sort_by_target(std::vector<Reference>& references);

/// What the opcode before a 32-bit operand does with it.
Reference::Kind use_of_operand(ByteView code, std::size_t operand);

}  // namespace inquest
