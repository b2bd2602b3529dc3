#include <algorithm>

#include "base/text.h"
#include "diagnose/rules.h"

namespace inquest {
namespace {

/// Code adds the offset of a member, or of a vtable entry, to the pointer that it loaded.
constexpr std::uint64_t max_member_offset = 1024;
constexpr std::uint64_t max_vtable_size = 256;
/// A smaller bad pointer could be near a free-list link by chance.
constexpr std::uint64_t min_distinctive_value = 1 << 20;

/// The word that free() wrote, and that the bad value came from; null if there is none.
const FreedWord* source_of(const Crash& crash, const FreedBlock& block, std::uint64_t bad) {
  for (const FreedWord& word : block.words) {
    if (word.value != 0 && bad - word.value < (crash.access ? max_member_offset : 1)) return &word;
  }
  if (crash.access) return nullptr;

  // A virtual call may have used the first word as its vtable pointer. Zeros are everywhere, so for a null call the
  // block must also be the call's `this`.
  const Architecture& architecture = crash.image.architecture();
  const auto self = architecture.passes_arguments_on_stack()
                        ? crash.image.word(crash.sp + architecture.pushed_by_call())
                        : crash.fault.registers.get(architecture.arguments[0]);
  if (bad == 0 && self != block.address) return nullptr;
  const FreedWord& vtable = block.words.front();
  for (std::uint64_t offset = 0; offset < max_vtable_size; offset += architecture.pointer_size) {
    if (crash.image.peek_word(vtable.value + offset) == bad && crash.image.word(vtable.value + offset)) return &vtable;
  }
  return nullptr;
}

/// Where a pointer to the object may still be: a register, or the top of the stack in unoptimised code.
std::vector<Address> nearby_pointers(const Crash& crash) {
  std::vector<Address> pointers;
  pointers.reserve(64);
  for (Register reg = 0; reg < crash.image.architecture().general_count; ++reg)
    pointers.push_back(crash.image.architecture().untagged(crash.fault.registers.or_zero(reg)));
  for (Address slot = crash.sp - 64; slot != crash.sp + 128; slot += crash.image.architecture().pointer_size)
    pointers.push_back(crash.image.peek_word(slot).value_or(0));
  return pointers;
}

}  // namespace

std::optional<Diagnosis> rules::use_after_free(const Crash& crash) {
  if (!crash.access && !crash.jump) return std::nullopt;
  const std::uint64_t bad =
      crash.jump ? crash.jump->target : crash.pointer().value_or(crash.access ? crash.access->address : 0);
  Allocator& allocator = *crash.runtimes.allocator;
  if (bad < allocator.min_link_value() && !crash.jump) return std::nullopt;

  std::vector<Address> candidates = nearby_pointers(crash);
  const std::vector<Address> cached = allocator.recently_freed(crash.fault.registers);
  const std::size_t nearby = candidates.size();
  std::ranges::copy(cached, std::back_inserter(candidates));
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const auto block = allocator.freed_block(candidates[i]);
    const FreedWord* word = block ? source_of(crash, *block, bad) : nullptr;
    if (word == nullptr) continue;
    // If the program holds no pointer to the block, a small value must equal the link exactly.
    if (i >= nearby && bad < min_distinctive_value && bad != block->words.front().value) continue;

    Diagnosis diagnosis;
    if (crash.jump) {
      auto call = wild_jump(crash);
      if (!call || (call->mechanism != mechanisms::wild_call && call->mechanism != mechanisms::null_call))
        return std::nullopt;
      diagnosis = std::move(*call);
      diagnosis.summary = "A call went through an object that had been freed.";
    } else {
      diagnosis.summary = fmt::format("{} used an object that had been freed.", crash.own_function());
      diagnosis.evidence = {crash.describe_access() + "."};
    }
    diagnosis.mechanism = mechanisms::use_after_free;

    const bool any_block = i >= nearby && word->is_same_in_all;
    diagnosis.evidence.push_back(
        fmt::format("The bad pointer comes from the {} word of {} {}, which free() overwrote.", word->position,
                    any_block ? "a freed block such as the one at" : "the block at", hex(block->address)));
    diagnosis.evidence.push_back(fmt::format("That block is free: {}.", block->proof));
    return diagnosis;
  }
  return std::nullopt;
}

}  // namespace inquest
