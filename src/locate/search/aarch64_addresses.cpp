#include "locate/search/aarch64_addresses.h"

#include <algorithm>

#include "locate/images/aarch64_references.h"

namespace inquest {
namespace {

using namespace aarch64;

constexpr Word branch_distance = 0x03ffffff, page_distance = 0x60ffffe0, low_bits = 0x003ffc00,
               wide_immediate = 0x001fffe0;

bool takes_low_bits(Word word) {
  return (is_add_immediate(word) || is_access_with_offset(word)) && base_of(word) != aarch64_stack_pointer;
}

bool is_wide_move(Word word) {
  return (word & 0x1f800000) == 0x12800000;
}

bool holds_page(CodeImage& image, Address address, unsigned reg) {
  constexpr std::size_t longest_walk = 16 << 10;
  const CodeBlock& block = *find_range(image.blocks, address);
  const auto routine = image.routine_at(address);
  const Address first = std::max({block.start, routine ? routine->start : 0, saturating_sub(address, longest_walk)});
  for (Address at = address; at - first >= instruction_size;) {
    at -= instruction_size;
    const Word word = word_at(block.bytes, at - block.start);
    if (changes_register(word, reg)) return is_adrp(word);
  }
  return false;
}

}  // namespace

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

}  // namespace inquest
