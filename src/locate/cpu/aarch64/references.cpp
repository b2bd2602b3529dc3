#include <elf.h>

#include <algorithm>

#include "locate/cpu/aarch64/aarch64.h"
#include "locate/cpu/aarch64/addresses.h"

namespace inquest::locate_aarch64 {
namespace {

using namespace aarch64;

/// The reference that an instruction makes: a branch, an adr, or an adrp with the instruction that completes it.
/// A call or a jump through a GOT slot has the slot as its target.
std::optional<Reference> reference_at(const CodeBlock& block, std::size_t offset) {
  constexpr std::size_t max_lookahead = 8 * instruction_size;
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
  for (std::size_t at = offset + instruction_size; at <= offset + max_lookahead; at += instruction_size) {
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

}  // namespace

void Aarch64::add_linked_references(const CodeImage& image, const std::vector<Address>& slots,
                                    std::vector<Reference>& found) const {
  for (const CodeBlock& block : image.blocks) {
    for (std::size_t at = 0; at < block.bytes.size(); at += instruction_size) {
      const auto reference = reference_at(block, at);
      if (reference && (find_range(image.blocks, reference->target) != nullptr ||
                        std::ranges::binary_search(slots, reference->target)))
        found.push_back(*reference);
    }
  }
}

std::vector<Address> Aarch64::possible_uses_of(const CodeImage& image, Range data) const {
  std::vector<Address> found;
  for (const CodeBlock& block : image.blocks) {
    for (std::size_t at = 0; at < block.bytes.size(); at += instruction_size) {
      const auto reference = reference_at(block, at);
      if (reference && data.contains(reference->target)) found.push_back(reference->site);
    }
  }
  return found;
}

void Aarch64::add_resolved_references(const CodeImage& image, const std::vector<Range>& /*routines*/,
                                      std::vector<Reference>& found) const {
  for (const CodeBlock& block : image.blocks) {
    for (std::size_t at = 0; at < block.bytes.size(); at += instruction_size) {
      const auto reference = reference_at(block, at);
      if (reference && !image.is_placeholder(block.start + at)) found.push_back(*reference);
    }
  }
}

std::optional<Address> Aarch64::referring_instruction(CodeImage& /*image*/, Address site) const {
  return site;
}

Address Aarch64::stub_entry(const CodeImage& image, Address jump) const {
  const Address before = jump - instruction_size;
  return word_at(image.code_at(before), 0) == branch_target_marker ? before : jump;
}

std::optional<Address> Aarch64::slot_of_stub(const CodeImage& image, Address entry) const {
  const CodeBlock* block = find_range(image.blocks, entry);
  if (block == nullptr || !image.is_linkage_stub(entry)) return std::nullopt;
  const bool has_marker = word_at(image.code_at(entry), 0) == branch_target_marker;
  const auto reference = reference_at(*block, entry - block->start + (has_marker ? instruction_size : 0));
  return reference ? std::optional(reference->target) : std::nullopt;
}

std::vector<Address> Aarch64::possible_calls_through(const CodeImage& image, std::uint64_t offset) const {
  constexpr std::size_t max_distance_from_load = 24 * instruction_size;
  std::vector<Address> found;
  for (const CodeBlock& block : image.blocks) {
    std::optional<std::size_t> last_load;
    for (std::size_t at = 0; at < block.bytes.size(); at += instruction_size) {
      const Word word = word_at(block.bytes, at);
      if (is_pointer_load(word) ? low_immediate(word) * 8 == offset
                                : is_add_immediate(word) && low_immediate(word) == offset)
        last_load = at;
      if ((is_indirect_call(word) || is_indirect_jump(word)) && last_load && at - *last_load < max_distance_from_load)
        found.push_back(block.start + at);
    }
  }
  return found;
}

/// A relocation in code changes bits within one instruction, and all relocations are Elf64_Rela (AAELF64,
/// "Relocation").
RelocatedField Aarch64::relocated_field(const Architecture& /*architecture*/, ObjectFormat /*format*/,
                                        std::uint64_t /*type*/) const {
  return {.size = instruction_size, .has_explicit_addend = true};
}

Reference::Kind Aarch64::use_of_field(ByteView code, std::size_t offset) const {
  const Word word = word_at(code, offset);
  if (is_direct_call(word)) return Reference::call;
  return is_direct_jump(word) || is_conditional_branch(word) ? Reference::jump : Reference::address;
}

bool Aarch64::is_pointer_relocation(std::uint64_t type) const {
  return type == R_AARCH64_ABS64;
}

}  // namespace inquest::locate_aarch64
