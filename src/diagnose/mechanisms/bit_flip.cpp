#include <algorithm>

#include "base/text.h"
#include "diagnose/glibc_heap.h"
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

/// The heap block in use that `pointer` points into. Far from the heap, chance alone almost never lands in it, so
/// there a pointer to a member counts too.
std::optional<Address> block_holding(ProcessImage& image, Address pointer, int bit) {
  constexpr int far_bit = 28;
  const std::uint64_t reach = bit >= far_bit ? 512 : 0;
  if (region_of(image, pointer) != "heap") return std::nullopt;
  for (Address block = pointer & ~Address{15}; pointer - block <= reach; block -= 16) {
    if (allocated_size(image, block).value_or(0) > pointer - block) return block;
  }
  return std::nullopt;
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
    if (const auto block = block_holding(crash.image, *pointer ^ (1ULL << bit), bit))
      corrections.push_back({bit, *block});
  }
  if (corrections.size() != 1) return std::nullopt;
  const auto [bit, block] = corrections.front();
  const Address corrected = *pointer ^ (1ULL << bit);
  return Diagnosis{
      .mechanism = mechanisms::bit_flip,
      .confidence = corrected == block ? Confidence::medium : Confidence::low,
      .summary = fmt::format("{} used a pointer that is one bit away from a live heap block.", crash.own_function()),
      .evidence = {
          crash.describe_access() + ".",
          fmt::format(
              "With bit {} flipped, {} is {}: {} of a block that malloc has handed out. No other bit gives one.", bit,
              crash.image.architecture().register_name(reg), hex(corrected),
              corrected == block ? "the start" : fmt::format("byte {}", corrected - block)),
          "No overrun or stack overflow fits. A stray write of one bit looks the same, so only a population can blame "
          "hardware."}};
}

}  // namespace inquest
