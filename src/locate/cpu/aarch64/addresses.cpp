#include "locate/cpu/aarch64/addresses.h"

#include <algorithm>

namespace inquest::locate_aarch64 {
namespace {

using namespace aarch64;

// The masks of imm26, immhi:immlo, imm12 and imm16 (Arm Architecture Reference Manual, "A64 instruction set encoding").
constexpr Word branch_distance = 0x03ffffff, page_distance = 0x60ffffe0, low_bits = 0x003ffc00,
               wide_immediate = 0x001fffe0;

bool takes_low_bits(Word word) {
  return (is_add_immediate(word) || is_access_with_offset(word)) && base_of(word) != stack_pointer_number;
}

bool is_wide_move(Word word) {
  return (word & 0x1f800000) == 0x12800000;
}

bool holds_page(CodeImage& image, Address address, unsigned reg) {
  constexpr std::size_t max_walk = 16 << 10;
  const CodeBlock& block = *find_range(image.blocks, address);
  const auto routine = image.routine_at(address);
  const Address first = std::max({block.start, routine ? routine->start : 0, saturating_sub(address, max_walk)});
  for (Address at = address; at - first >= instruction_size;) {
    at -= instruction_size;
    const Word word = word_at(block.bytes, at - block.start);
    if (changes_register(word, reg)) return is_adrp(word);
  }
  return false;
}

}  // namespace

bool changes_register(Word word, unsigned reg) {
  // AAPCS64: a call preserves x19 and above.
  constexpr unsigned first_preserved = 19;
  if (is_direct_call(word) || is_indirect_call(word)) return reg < first_preserved;
  const bool computes = (word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000;
  const bool loads = (word & 0x3e000000) == 0x38000000 && (word & 0x00c00000) != 0;
  const bool loads_pair = (word & 0x3e400000) == 0x28400000 && base_of(word) != stack_pointer_number;
  return ((computes || loads || loads_pair) && destination_of(word) == reg) || (loads_pair && (word >> 10 & 31) == reg);
}

Word possible_address_bits(Word word) {
  if (is_direct_call(word) || is_direct_jump(word)) return branch_distance;
  if (is_adr(word) || is_adrp(word)) return page_distance;
  return takes_low_bits(word) ? low_bits : is_wide_move(word) ? wide_immediate : 0;
}

Word address_bits(CodeImage& image, Address address) {
  const Word word = word_at(image.code_at(address), 0);
  const Word bits = possible_address_bits(word);
  if (bits == branch_distance || bits == page_distance || image.is_placeholder(address)) return bits;
  return image.linked && takes_low_bits(word) && holds_page(image, address, base_of(word)) ? bits : 0;
}

bool may_be_relaxed(Word first, Word second) {
  // adrp and add become nop and adr; a load from the GOT becomes the add.
  const auto becomes = [](Word from, Word to) {
    if (to == nop) return is_adrp(from);
    if (destination_of(from) != destination_of(to)) return false;
    const bool loads_own = is_pointer_load(from) && base_of(from) == destination_of(from);
    return (is_adr(to) && (is_adrp(from) || is_add_immediate(from) || loads_own)) ||
           (is_add_immediate(to) && base_of(to) == base_of(from) && loads_own);
  };
  return becomes(first, second) || becomes(second, first);
}

}  // namespace inquest::locate_aarch64
