#include "locate/search/byte_search.h"

#include <algorithm>
#include <map>

#include "locate/search/aarch64_search.h"
#include "locate/search/pattern.h"

namespace inquest {
namespace {

/// Fewer bytes than this, such as a `pop` and a `ret`, end half the routines of a program.
constexpr std::size_t min_clipped_evidence = 8;

std::size_t count_in(const std::vector<bool>& flags, Range part) {
  return static_cast<std::size_t>(std::count(flags.begin() + part.start, flags.begin() + part.end, true));
}

ByteView slice(const Snippet& snippet, Range part) {
  return ByteView(snippet.bytes).subspan(part.start, part.size());
}

/// Whether the `wanted` bytes in `part` of the snippet are in the block, if the snippet starts at `start`.
bool agrees(const Snippet& snippet, const std::vector<bool>& wanted, Range part, const CodeBlock& block,
            Address start) {
  if (!block.contains(start + part.start) || !block.contains(start + part.end - 1)) return false;
  for (std::size_t i = part.start; i < part.end; ++i) {
    if (block.bytes[start + i - block.start] != snippet.bytes[i] && wanted[i]) return false;
  }
  return true;
}

void find_exact(const Snippet& snippet, CodeImage& image, Hits& hits) {
  const Range whole{0, snippet.bytes.size()};
  const Range anchor = longest_run(snippet.known, whole);
  for_each_occurrence(image, slice(snippet, anchor), [&](const CodeBlock& block, Address found) {
    const Address start = found - anchor.start;
    if (agrees(snippet, snippet.known, whole, block, start)) hits.add({&image, start, {start, start + whole.end}});
    return true;
  });
}

/// A constant that differs is no match: an operand must be an address in the file, and a possible one in the paste.
bool differs_only_in_addresses(const Snippet& snippet, const Hit& hit, const Reading& reading) {
  std::vector<Address> starts;
  if (snippet.instructions.empty()) {
    starts = instruction_starts(*hit.image, hit.compared);
  } else {
    for (const std::size_t offset : reading.starts) starts.push_back(hit.start + offset);
  }
  std::vector<bool> is_address = address_bytes(*hit.image, hit.compared, starts);
  for (const Address start : starts) {
    if (!hit.compared.contains(start)) continue;
    const auto pasted =
        decode_outline(hit.image->pointer_size, slice(snippet, {start - hit.start, hit.compared.end - hit.start}));
    for (const WideOperand& operand : pasted ? wide_operands(*pasted) : std::vector<WideOperand>()) {
      if (operand.is_small_constant)
        std::fill_n(is_address.begin() + (start + operand.offset - hit.compared.start), operand.size, false);
    }
  }
  const ByteView code = hit.image->code_at(hit.compared.start);
  for (std::size_t i = 0; i < hit.compared.size(); ++i) {
    const std::size_t offset = hit.compared.start + i - hit.start;
    if (code[i] != snippet.bytes[offset] && snippet.known[offset] && !is_address[i]) return false;
  }
  return true;
}

/// Narrows a hit to the routine that holds the snippet's focus. False if that leaves too little.
bool clip_to_routine(const Snippet& snippet, const Reading& reading, const CodeBlock& block, Hit& hit) {
  const auto routine = hit.image->routine_at(hit.start + focus_of(snippet));
  if (!routine) return false;
  const Address first = std::max(routine->start, block.start);
  // `start` wraps round where the snippet begins before address 0.
  const bool begins_before = hit.start + focus_of(snippet) - first < focus_of(snippet);
  hit.compared = {begins_before ? first : hit.start,
                  std::min({routine->end, block.end, hit.start + snippet.bytes.size()})};
  const Range part{hit.compared.start - hit.start, hit.compared.end - hit.start};
  return part.start < part.end && count_in(reading.stable, part) >= min_clipped_evidence;
}

/// A run that is stable in every reading, and long enough to be rare; else empty.
Range shared_anchor(const std::vector<Reading>& readings) {
  constexpr std::size_t min_size = 6;
  if (readings.empty()) return {};
  std::vector<bool> stable = readings.front().stable;
  for (const Reading& reading : readings) {
    for (std::size_t i = 0; i < stable.size(); ++i) stable[i] = stable[i] && reading.stable[i];
  }
  const Range run = longest_run(stable, {0, stable.size()});
  return run.size() >= min_size ? run : Range();
}

void find_masked(const Snippet& snippet, bool clipped, CodeImage& image, Hits& hits) {
  const std::vector<Reading> readings = readings_of(snippet, image.pointer_size, !image.linked);
  const auto part_of = [&](const Reading& reading) { return clipped ? reading.core : Range{0, snippet.bytes.size()}; };
  // Readings soon fall into step, so most share an anchor, and one pass serves them all.
  const Range shared = clipped ? Range() : shared_anchor(readings);
  std::map<Range, std::vector<const Reading*>> by_anchor;
  for (const Reading& reading : readings) {
    const Range anchor = shared.size() > 0 ? shared : longest_run(reading.stable, part_of(reading));
    const bool is_trivial = clipped && count_in(reading.stable, reading.core) < 3;
    if (anchor.size() > 0 && !is_trivial) by_anchor[anchor].push_back(&reading);
  }
  std::map<Address, Hit> found;
  for (const auto& entry : by_anchor) {
    for_each_occurrence(image, slice(snippet, entry.first), [&](const CodeBlock& block, Address at) {
      const Address start = at - entry.first.start;
      for (const Reading* reading : entry.second) {
        if (!agrees(snippet, reading->stable, part_of(*reading), block, start) || found.contains(start)) continue;
        Hit hit{&image, start, {start, start + snippet.bytes.size()}};
        if (clipped && !clip_to_routine(snippet, *reading, block, hit)) continue;
        if (differs_only_in_addresses(snippet, hit, *reading)) found.emplace(start, hit);
      }
      return true;
    });
  }
  for (const auto& [start, hit] : found) hits.add(hit);
}

/// Short runs of stable bytes from all over the snippet, of which a near miss should keep at least one.
std::vector<Range> seeds_of(const Reading& reading) {
  constexpr std::size_t max_seeds = 6;
  const std::size_t size = reading.stable.size();
  const std::size_t step = std::max<std::size_t>(5, size / max_seeds);
  std::vector<Range> seeds;
  for (std::size_t at = 0; at < size; at += step) {
    const Range seed = longest_run(reading.stable, {at, std::min(size, at + step)});
    if (seed.size() >= 3) seeds.push_back({seed.start, std::min(seed.end, seed.start + 8)});
  }
  return seeds;
}

}  // namespace

void find_bytes(const Snippet& snippet, MatchTier tier, CodeImage& image, Hits& hits) {
  if (tier == MatchTier::exact) {
    find_exact(snippet, image, hits);
  } else if (image.is_aarch64) {
    find_masked_words(snippet, tier == MatchTier::clipped, image, hits);
  } else {
    find_masked(snippet, tier == MatchTier::clipped, image, hits);
  }
}

std::optional<Hit> find_nearest_miss(const Snippet& snippet, const std::vector<CodeImage*>& images) {
  constexpr std::size_t comparisons_per_seed = 50'000'000;
  const std::size_t size = snippet.bytes.size();
  std::optional<Hit> best;
  double best_share = 0.5;
  for (CodeImage* image : images) {
    if (image->is_aarch64) {
      const auto found = find_nearest_words(snippet, *image);
      if (found && (!best || found->second > best_share)) std::tie(best, best_share) = *found;
      continue;
    }
    const std::vector<Reading> readings = readings_of(snippet, image->pointer_size, false);
    if (readings.empty()) continue;
    const Reading& reading = readings.front();
    const auto stable_count = static_cast<double>(count_in(reading.stable, {0, size}));
    for (const Range seed : seeds_of(reading)) {
      std::size_t comparisons = 0;
      for_each_occurrence(*image, slice(snippet, seed), [&](const CodeBlock& block, Address at) {
        const Address start = at - seed.start;
        const Range compared{at - std::min(seed.start, at - block.start), std::min(block.end, start + size)};
        std::size_t equal = 0;
        for (Address byte = compared.start; byte < compared.end; ++byte) {
          if (block.bytes[byte - block.start] == snippet.bytes[byte - start] && reading.stable[byte - start]) ++equal;
        }
        const double share = static_cast<double>(equal) / stable_count;
        if (equal >= min_clipped_evidence && (best ? share > best_share : share >= best_share)) {
          best = Hit{image, start, compared};
          best_share = share;
        }
        return (comparisons += size) < comparisons_per_seed;
      });
    }
  }
  return best;
}

}  // namespace inquest
