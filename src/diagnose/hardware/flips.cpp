#include "diagnose/hardware/flips.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.h"
#include "diagnose/regions.h"

namespace inquest {

bool is_near_memory(const ProcessImage& image, Address address) {
  constexpr std::uint64_t reach = 64 << 10;
  return std::ranges::any_of(image.process().mappings, [&](const Mapping& mapping) {
    return mapping.permissions != 0 &&
           Range{saturating_sub(mapping.start, reach), saturating_add(mapping.end, reach)}.contains(address);
  });
}

std::optional<Flip> flip_by_definition(const Crash& crash, Register reg, const GoodAddress& is_good) {
  ValueFlow* flow = crash.pointer_trail().innermost.get();
  if (flow == nullptr || reg == no_register) return std::nullopt;
  const std::vector<Definition>& reaching = flow->definitions({reg}, flow->stop);
  for (const Definition& definition : reaching) {
    const auto expected = flow->result_of(definition);
    const std::uint64_t changed = expected ? *expected ^ crash.fault.registers.or_zero(reg) : 0;
    // Of several definitions, the one that ran last is not known, so a low bit could differ by chance.
    if (!expected || !std::has_single_bit(changed) || !is_good(*expected) ||
        (reaching.size() > 1 && changed < (1 << 20)))
      continue;
    const std::string source =
        definition.kind == Definition::Kind::entry
            ? "the caller passed"
            : fmt::format("`{}` gave it", crash.image.disassemble(flow->graph[definition.at].address));
    return Flip{std::countr_zero(changed), *expected,
                fmt::format("what {}, and nothing has written the register since", source), Confidence::medium};
  }
  return std::nullopt;
}

std::optional<Flip> flip_by_a_copy(const Crash& crash, std::uint64_t value, const GoodAddress& is_good) {
  constexpr std::uint64_t below = 128, above = 1024;
  const Architecture& architecture = crash.image.architecture();
  const auto as_flip = [&](std::uint64_t copy, const std::string& holder) -> std::optional<Flip> {
    // A power of two and a small number are one bit from too many things.
    if (!std::has_single_bit(copy ^ value) || std::min(copy, value) < null_region_end || !is_good(copy))
      return std::nullopt;
    return Flip{std::countr_zero(copy ^ value), copy, fmt::format("what {} holds", holder), Confidence::medium};
  };
  for (Register reg = 0; reg < architecture.general_count; ++reg) {
    if (auto flip = as_flip(crash.fault.registers.or_zero(reg), std::string(architecture.register_name(reg))))
      return flip;
  }
  for (Address slot = crash.sp - below; slot != crash.sp + above; slot += architecture.pointer_size) {
    const std::uint64_t copy = crash.image.peek_word(slot).value_or(0);
    if (auto flip = std::has_single_bit(copy ^ value) ? as_flip(copy, "the word at " + hex(slot)) : std::nullopt)
      return flip;
  }
  return std::nullopt;
}

std::optional<Flip> flip_by_distance(const Crash& crash, std::uint64_t value, Address bad_address,
                                     const GoodAddress& is_good) {
  constexpr double max_chance = 0.004;
  constexpr int lowest_bit = 24;
  if (!crash.image.process().mappings_are_complete || value < null_region_end) return std::nullopt;
  std::optional<Flip> found;
  for (int bit = lowest_bit; bit < 64; ++bit) {
    const std::uint64_t step = std::uint64_t{1} << bit;
    // A flip that came before an addition may have carried into higher bits.
    for (const std::uint64_t corrected : {value ^ step, (value & step) != 0 ? value + step : value - step}) {
      const auto good = is_good(corrected);
      if (!good) continue;
      // The share of all values at this distance that some bit would bring into memory.
      const std::uint64_t distance = std::max(*good, bad_address) - std::min(*good, bad_address);
      const Range reach{saturating_sub(bad_address, saturating_add(distance, distance)),
                        saturating_add(bad_address, saturating_add(distance, distance))};
      double mapped = 0;
      for (const Mapping& mapping : crash.image.process().mappings) {
        if (mapping.permissions != 0)
          mapped +=
              static_cast<double>(Range{std::max(mapping.start, reach.start), std::min(mapping.end, reach.end)}.size());
      }
      if (2 * mapped / static_cast<double>(distance) > max_chance) continue;
      if (found && found->corrected != corrected) found->bit.reset();
      if (!found)
        found =
            Flip{bit, corrected,
                 fmt::format("which leads to an address {}. Fewer than 1 in {} stray values this far from memory would",
                             describe_address(crash.image, *good), std::lround(1 / max_chance))};
    }
  }
  return found;
}

Diagnosis describe_flip(const Flip& flip, std::string summary, std::string fault, std::string_view what) {
  return {.mechanism = mechanisms::bit_flip,
          .confidence = flip.confidence,
          .summary = std::move(summary),
          .evidence = {std::move(fault),
                       fmt::format("With {} flipped, {} is {}: {}.",
                                   flip.bit ? fmt::format("bit {}", *flip.bit) : "one bit", what, hex(flip.corrected),
                                   flip.proof),
                       "No overrun or stack overflow fits. A stray write of one bit looks the same, so only `inquest "
                       "explain` over many crashes can blame hardware."},
          .flipped_bit = flip.bit};
}

}  // namespace inquest
