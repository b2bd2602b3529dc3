#pragma once

// Tests on the bits of an AArch64 instruction, for searches that cannot afford to disassemble. The encodings are from
// the Arm Architecture Reference Manual, "A64 Instruction Set Encoding".

#include <cstdint>
#include <cstring>
#include <optional>

#include "base/bytes.h"

namespace inquest::aarch64 {

using Word = std::uint32_t;
constexpr std::size_t instruction_size = sizeof(Word);
constexpr Word nop = 0xd503201f, branch_target_marker = 0xd503245f;

/// The instruction at `offset`; 0 (udf) past the end of the code.
inline Word word_at(ByteView code, std::size_t offset) {
  Word word = 0;
  if (offset < code.size() && code.size() - offset >= sizeof word)
    std::memcpy(&word, code.data() + offset, sizeof word);
  return word;
}

constexpr unsigned destination_of(Word word) {
  return word & 31;
}
constexpr unsigned base_of(Word word) {
  return word >> 5 & 31;
}

constexpr bool is_direct_call(Word word) {
  return word >> 26 == 0x25;
}
constexpr bool is_direct_jump(Word word) {
  return word >> 26 == 0x05;
}
/// b.cond, cbz, cbnz, tbz and tbnz.
constexpr bool is_conditional_branch(Word word) {
  return word >> 24 == 0x54 || (word & 0x7c000000) == 0x34000000;
}
// These three include the forms that authenticate their target.
constexpr bool is_indirect_call(Word word) {
  return (word & 0xfefff000) == 0xd63f0000;
}
constexpr bool is_indirect_jump(Word word) {
  return (word & 0xfefff000) == 0xd61f0000;
}
constexpr bool is_return(Word word) {
  return (word & 0xfffff000) == 0xd65f0000;
}
constexpr bool is_system_call(Word word) {
  return word == 0xd4000001;
}

constexpr bool is_adr(Word word) {
  return (word & 0x9f000000) == 0x10000000;
}
constexpr bool is_adrp(Word word) {
  return (word & 0x9f000000) == 0x90000000;
}
// These two can carry the low 12 bits of an address whose page came from adrp.
constexpr bool is_add_immediate(Word word) {
  return (word & 0xff800000) == 0x91000000;
}
constexpr bool is_access_with_offset(Word word) {
  return (word & 0x3b000000) == 0x39000000;
}
constexpr bool is_pointer_load(Word word) {
  return (word & 0xffc00000) == 0xf9400000;
}
constexpr std::uint64_t low_immediate(Word word) {
  return word >> 10 & 0xfff;
}

/// The target of a pc-relative instruction at `address`.
constexpr std::optional<Address> relative_target(Word word, Address address) {
  const auto field = [word](int low, int bits) {
    return static_cast<std::uint64_t>(static_cast<std::int32_t>(word << (32 - low - bits)) >> (32 - bits));
  };
  if (is_direct_call(word) || is_direct_jump(word)) return address + field(0, 26) * 4;
  if ((word & 0x7e000000) == 0x36000000) return address + field(5, 14) * 4;
  const bool loads_literal = (word & 0x3b000000) == 0x18000000;
  if (is_conditional_branch(word) || loads_literal) return address + field(5, 19) * 4;
  const std::uint64_t distance = field(5, 19) * 4 + (word >> 29 & 3);
  if (is_adr(word)) return address + distance;
  if (is_adrp(word)) return (address & ~Address{0xfff}) + (distance << 12);
  return std::nullopt;
}

}  // namespace inquest::aarch64
