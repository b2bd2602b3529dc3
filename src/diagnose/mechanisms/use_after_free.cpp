#include <algorithm>

#include "base/text.h"
#include "diagnose/regions.h"
#include "diagnose/rules.h"

namespace inquest {
namespace {

/// Code adds the offset of a member, or of a vtable entry, to the pointer that it loaded.
constexpr std::uint64_t max_member_offset = 1024;
constexpr std::uint64_t max_vtable_size = 256;
/// A smaller bad pointer could be near a free-list link by chance.
constexpr std::uint64_t min_distinctive_value = 1 << 20;

/// The first argument of a bad call, which is `this` if it is a virtual one.
std::optional<Address> object_of_call(const Crash& crash) {
  const Architecture& architecture = crash.image.architecture();
  return architecture.passes_arguments_on_stack() ? crash.image.word(crash.sp + architecture.pushed_by_call())
                                                  : crash.fault.registers.get(architecture.arguments[0]);
}

/// The diagnosis but for what shows the block, or nothing if the jump was no call.
std::optional<Diagnosis> outline(const Crash& crash) {
  auto diagnosis = crash.jump ? rules::wild_jump(crash) : Diagnosis{.evidence = {crash.describe_access() + "."}};
  if (!diagnosis ||
      (crash.jump && diagnosis->mechanism != mechanisms::wild_call && diagnosis->mechanism != mechanisms::null_call))
    return std::nullopt;
  diagnosis->summary = crash.jump ? "A call went through an object that had been freed."
                                  : fmt::format("{} used an object that had been freed.", crash.own_function());
  diagnosis->mechanism = mechanisms::use_after_free;
  return diagnosis;
}

/// For a bad value that free() did not write: the code shows that it was read from a block, and that block is free.
std::optional<Diagnosis> by_its_source(const Crash& crash) {
  Allocator& allocator = *crash.runtimes.allocator;
  const TrailEnd* load = crash.access ? crash.pointer_trail().only_load() : nullptr;
  std::optional<FreedBlock> block;
  if (load != nullptr && load->is_confirmed && load->address && region_of(crash.image, *load->address) == Region::heap)
    block = allocator.freed_block_holding(*load->address);
  if (crash.jump && !allocator.marks_freed_blocks()) block = allocator.freed_block(object_of_call(crash).value_or(0));
  auto diagnosis = block ? outline(crash) : std::nullopt;
  if (!block || !diagnosis) return std::nullopt;
  if (crash.jump) diagnosis->confidence = Confidence::medium;
  diagnosis->evidence.push_back(
      load == nullptr ? fmt::format("The call's first argument is the block at {}.", hex(block->address))
                      : fmt::format("`{}` read the bad pointer from {}, in the block at {}.",
                                    crash.image.disassemble(load->flow().graph[load->definition.at].address),
                                    hex(load->address.value_or(0)), hex(block->address)));
  diagnosis->evidence.push_back(fmt::format("That block is free: {}.", block->proof));
  return diagnosis;
}

/// The word that free() wrote, and that the bad value came from; null if there is none.
const FreedWord* source_of(const Crash& crash, const FreedBlock& block, std::uint64_t bad) {
  for (const FreedWord& word : block.words) {
    if (word.value != 0 && bad - word.value < (crash.access ? max_member_offset : 1)) return &word;
  }
  if (crash.access) return nullptr;

  // A virtual call may have used the first word as its vtable pointer. Zeros are everywhere, so for a null call the
  // block must also be the call's `this`.
  const Architecture& architecture = crash.image.architecture();
  if (bad == 0 && object_of_call(crash) != block.address) return nullptr;
  if (block.words.empty()) return nullptr;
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
  if (bad < allocator.min_link_value() && !crash.jump) return by_its_source(crash);

  std::vector<Address> candidates = nearby_pointers(crash);
  const std::vector<Address> cached = allocator.recently_freed();
  const std::size_t nearby = candidates.size();
  std::ranges::copy(cached, std::back_inserter(candidates));
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const auto block = allocator.freed_block(candidates[i]);
    const FreedWord* word = block ? source_of(crash, *block, bad) : nullptr;
    if (word == nullptr) continue;
    // If the program holds no pointer to the block, a small value must equal the link exactly.
    if (i >= nearby && bad < min_distinctive_value && bad != block->words.front().value) continue;

    auto diagnosis = outline(crash);
    if (!diagnosis) return std::nullopt;
    const bool any_block = i >= nearby && word->is_same_in_all;
    diagnosis->evidence.push_back(
        fmt::format("The bad pointer comes from the {} word of {} {}, which free() overwrote.", word->position,
                    any_block ? "a freed block such as the one at" : "the block at", hex(block->address)));
    diagnosis->evidence.push_back(fmt::format("That block is free: {}.", block->proof));
    return diagnosis;
  }
  return by_its_source(crash);
}

}  // namespace inquest
