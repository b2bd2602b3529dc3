#include "base/text.h"
#include "diagnose/fault/emulator.h"
#include "diagnose/glibc_heap.h"
#include "diagnose/rules.h"

namespace inquest {
namespace {

/// Code adds a member's or a virtual function's offset to the pointer that it loaded.
constexpr std::uint64_t largest_offset = 1024;
constexpr std::uint64_t largest_table = 256;

/// Which of the block's two overwritten words the bad value came from, if either.
std::optional<std::string_view> source_of(const Crash& crash, const FreedBlock& block, std::uint64_t bad) {
  if (crash.access) {
    if (block.first_word != 0 && bad - block.first_word < largest_offset) return "first";
    if (block.second_word != 0 && bad - block.second_word < largest_offset) return "second";
    return std::nullopt;
  }
  if (bad != 0 && bad == block.first_word) return "first";
  if (bad != 0 && bad == block.second_word) return "second";
  // A virtual call through a link that happens to be readable. Zeros are everywhere, so for a null call the block must
  // also be the call's `this`.
  const Architecture& architecture = crash.image.architecture();
  const Register first = argument_registers(architecture)[0];
  const auto self =
      first != no_register ? crash.fault.registers.get(first) : crash.image.word(crash.sp + architecture.pointer_size);
  if (bad == 0 && self != block.object) return std::nullopt;
  for (std::uint64_t offset = 0; offset < largest_table; offset += architecture.pointer_size) {
    if (crash.image.peek_word(block.first_word + offset) == bad && crash.image.word(block.first_word + offset))
      return "first";
  }
  return std::nullopt;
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
  // The lowest heap is at 0x200000, so no mangled link is smaller than this.
  if (bad < 0x200 && !crash.jump) return std::nullopt;

  std::vector<Address> candidates = nearby_pointers(crash);
  const std::vector<Address> cached = thread_cache_blocks(crash.image, crash.fault.registers);
  const std::size_t nearby = candidates.size();
  candidates.insert(candidates.end(), cached.begin(), cached.end());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const auto block = as_freed_block(crash.image, candidates[i]);
    const auto word = block ? source_of(crash, *block, bad) : std::nullopt;
    if (!block || !word) continue;
    // A small number could equal a link by chance, unless the program is holding the block.
    if (i >= nearby && bad < (1 << 20) && bad != block->first_word) continue;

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
    // Every cached block has the same second word, so that word does not say which of them was used.
    const bool any_block = i >= nearby && *word == "second";
    diagnosis.evidence.push_back(fmt::format("The bad pointer comes from the {} word of {} {}, which free() overwrote.",
                                             *word, any_block ? "a freed block such as the one at" : "the block at",
                                             hex(block->object)));
    diagnosis.evidence.push_back(fmt::format("That block is free: {}.", block->marks));
    return diagnosis;
  }
  return std::nullopt;
}

}  // namespace inquest
