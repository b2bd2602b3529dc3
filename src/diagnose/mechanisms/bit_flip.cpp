#include <algorithm>

#include "base/text.h"
#include "diagnose/regions.h"
#include "diagnose/rules.h"

namespace inquest {
namespace {

/// Flipping a low bit of an address just outside a mapping lands inside it, so an overrun must be ruled out first.
bool is_near_memory(const ProcessImage& image, Address address) {
  constexpr std::uint64_t reach = 64 << 10;
  const auto& mappings = image.process().mappings;
  return std::any_of(mappings.begin(), mappings.end(), [&](const Mapping& mapping) {
    return mapping.permissions != 0 &&
           Range{saturating_sub(mapping.start, reach), saturating_add(mapping.end, reach)}.contains(address);
  });
}

struct Correction {
  int bit = 0;
  Address block = 0;
};

/// The allocated block that `pointer`, with `bit` corrected, points into. A low bit must give the block's start. A high
/// bit almost never leads into the heap by chance, so it may also give a pointer to a member.
std::optional<Address> block_holding(const Crash& crash, Address pointer, int bit) {
  constexpr int min_high_bit = 28;
  constexpr std::uint64_t max_member_offset = 512;
  if (region_of(crash.image, pointer) != Region::heap) return std::nullopt;
  return crash.runtimes.allocator->allocated_block(pointer, bit >= min_high_bit ? max_member_offset : 0);
}

}  // namespace

std::optional<Diagnosis> rules::bit_flip(const Crash& crash) {
  const Register reg = crash.pointer_register();
  const auto pointer = crash.pointer();
  // In a 32-bit address space too many stray values lie one bit from a block.
  if (crash.image.architecture().pointer_size < 8) return std::nullopt;
  if (!crash.access || !pointer || is_near_memory(crash.image, *pointer) ||
      is_near_memory(crash.image, crash.access->address))
    return std::nullopt;

  std::vector<Correction> corrections;
  for (int bit = 0; bit < 64; ++bit) {
    if (const auto block = block_holding(crash, *pointer ^ (1ULL << bit), bit)) corrections.push_back({bit, *block});
  }
  if (corrections.size() != 1) return std::nullopt;
  const auto [bit, block] = corrections.front();
  const Address corrected = *pointer ^ (1ULL << bit);
  return Diagnosis{
      .mechanism = mechanisms::bit_flip,
      .confidence = corrected == block ? Confidence::medium : Confidence::low,
      .summary = fmt::format("{} used a pointer that is one bit away from a live heap block.", crash.own_function()),
      .evidence =
          {crash.describe_access() + ".",
           fmt::format(
               "With bit {} flipped, {} is {}: {} of a block that malloc has allocated. No other bit gives one.", bit,
               crash.image.architecture().register_name(reg), hex(corrected),
               corrected == block ? "the start" : fmt::format("byte {}", corrected - block)),
           "No overrun or stack overflow fits. A stray write of one bit looks the same, so only `inquest explain` over "
           "many crashes can blame hardware."},
      .flipped_bit = bit};
}

}  // namespace inquest
