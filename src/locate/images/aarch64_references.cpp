#include "locate/images/aarch64_references.h"

namespace inquest {

using namespace aarch64;

bool changes_register(Word word, unsigned reg) {
  constexpr unsigned first_preserved = 19;
  if (is_direct_call(word) || is_indirect_call(word)) return reg < first_preserved;
  const bool computes = (word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000;
  const bool loads = (word & 0x3e000000) == 0x38000000 && (word & 0x00c00000) != 0;
  const bool loads_pair = (word & 0x3e400000) == 0x28400000 && base_of(word) != aarch64_stack_pointer;
  return ((computes || loads || loads_pair) && destination_of(word) == reg) || (loads_pair && (word >> 10 & 31) == reg);
}

std::optional<Reference> aarch64_reference_at(const CodeBlock& block, std::size_t offset) {
  constexpr std::size_t reach = 8 * instruction_size;
  const Word word = word_at(block.bytes, offset);
  const Address site = block.start + offset;
  const auto target = relative_target(word, site);
  if (!target) return std::nullopt;
  if (is_direct_call(word)) return Reference{site, *target, Reference::call};
  if (is_direct_jump(word) || is_conditional_branch(word)) return Reference{site, *target, Reference::jump};
  if (is_adr(word)) return Reference{site, *target, Reference::address};
  if (!is_adrp(word)) return std::nullopt;

  std::optional<Reference> found;
  unsigned reg = destination_of(word);
  for (std::size_t at = offset + instruction_size; at <= offset + reach; at += instruction_size) {
    const Word next = word_at(block.bytes, at);
    const bool uses = base_of(next) == reg;
    if (uses && !found && is_add_immediate(next))
      return Reference{site, *target + low_immediate(next), Reference::address};
    if (uses && !found && is_pointer_load(next)) {
      found = Reference{site, *target + low_immediate(next) * 8, Reference::address};
      reg = destination_of(next);
    } else if (uses && found && (is_indirect_call(next) || is_indirect_jump(next))) {
      return Reference{site, found->target, is_indirect_call(next) ? Reference::call : Reference::jump};
    } else if (changes_register(next, reg)) {
      break;
    }
  }
  return found;
}

}  // namespace inquest
