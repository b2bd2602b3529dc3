#include <algorithm>
#include <map>

#include "locate/cpu/x86/pattern.h"
#include "locate/cpu/x86/x86.h"
#include "locate/search/byte_matching.h"

namespace inquest::locate_x86 {
namespace {

/// A shorter run, such as a `pop` and a `ret`, would match the end of half the routines in a program.
constexpr std::size_t min_clipped_evidence = 8;

std::size_t count_in(const std::vector<bool>& flags, Range part) {
  return static_cast<std::size_t>(std::count(flags.begin() + part.start, flags.begin() + part.end, true));
}

/// An operand may differ only if it is an address in the file and could be one in the paste.
bool differs_only_in_addresses(const X86& set, const Snippet& snippet, const Hit& hit, const Decoding& decoding) {
  std::vector<Address> starts;
  if (snippet.instructions.empty()) {
    starts = set.instruction_starts(*hit.image, hit.compared);
  } else {
    for (const std::size_t offset : decoding.starts) starts.push_back(hit.start + offset);
  }
  std::vector<bool> is_address = set.address_bytes(*hit.image, hit.compared, starts);
  for (const Address start : starts) {
    if (!hit.compared.contains(start)) continue;
    const auto pasted = decode_outline(hit.image->architecture.pointer_size,
                                       slice(snippet, {start - hit.start, hit.compared.end - hit.start}));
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
bool clip_to_routine(const Snippet& snippet, const Decoding& decoding, const CodeBlock& block, Hit& hit) {
  const auto routine = hit.image->routine_at(hit.start + focus_of(snippet));
  if (!routine) return false;
  const Address first = std::max(routine->start, block.start);
  // `start` wraps around if the snippet begins before address 0.
  const bool begins_before = hit.start + focus_of(snippet) - first < focus_of(snippet);
  hit.compared = {begins_before ? first : hit.start,
                  std::min({routine->end, block.end, hit.start + snippet.bytes.size()})};
  const Range part{hit.compared.start - hit.start, hit.compared.end - hit.start};
  return part.start < part.end && count_in(decoding.stable, part) >= min_clipped_evidence;
}

/// A run that is stable in every decoding, and long enough to be rare; else empty.
Range shared_anchor(const std::vector<Decoding>& decodings) {
  constexpr std::size_t min_size = 6;
  if (decodings.empty()) return {};
  std::vector<bool> stable = decodings.front().stable;
  for (const Decoding& decoding : decodings) {
    for (std::size_t i = 0; i < stable.size(); ++i) stable[i] = stable[i] && decoding.stable[i];
  }
  const Range run = longest_run(stable, {0, stable.size()});
  return run.size() >= min_size ? run : Range();
}

/// Short runs of stable bytes spread over the snippet. A near miss should contain at least one of them.
std::vector<Range> seeds_of(const Decoding& decoding) {
  constexpr std::size_t max_seeds = 6;
  const std::size_t size = decoding.stable.size();
  const std::size_t step = std::max<std::size_t>(5, size / max_seeds);
  std::vector<Range> seeds;
  for (std::size_t at = 0; at < size; at += step) {
    const Range seed = longest_run(decoding.stable, {at, std::min(size, at + step)});
    if (seed.size() >= 3) seeds.push_back({seed.start, std::min(seed.end, seed.start + 8)});
  }
  return seeds;
}

}  // namespace

void X86::find_masked(const Snippet& snippet, bool clipped, CodeImage& image, Hits& hits) const {
  const std::vector<Decoding> decodings = possible_decodings(snippet, image.architecture.pointer_size, !image.linked);
  const auto part_of = [&](const Decoding& decoding) {
    return clipped ? decoding.core : Range{0, snippet.bytes.size()};
  };
  // The decodings soon resynchronise, so most share an anchor, and one pass over the code serves them all.
  const Range shared = clipped ? Range() : shared_anchor(decodings);
  std::map<Range, std::vector<const Decoding*>> by_anchor;
  for (const Decoding& decoding : decodings) {
    const Range anchor = shared.size() > 0 ? shared : longest_run(decoding.stable, part_of(decoding));
    const bool is_trivial = clipped && count_in(decoding.stable, decoding.core) < 3;
    if (anchor.size() > 0 && !is_trivial) by_anchor[anchor].push_back(&decoding);
  }
  std::map<Address, Hit> found;
  for (const auto& entry : by_anchor) {
    for_each_occurrence(image, slice(snippet, entry.first), [&](const CodeBlock& block, Address at) {
      const Address start = at - entry.first.start;
      for (const Decoding* decoding : entry.second) {
        if (!agrees(snippet, decoding->stable, part_of(*decoding), block, start) || found.contains(start)) continue;
        Hit hit{&image, start, {start, start + snippet.bytes.size()}};
        if (clipped && !clip_to_routine(snippet, *decoding, block, hit)) continue;
        if (differs_only_in_addresses(*this, snippet, hit, *decoding)) found.emplace(start, hit);
      }
      return true;
    });
  }
  for (const auto& [start, hit] : found) hits.add(hit);
}

void X86::find_nearest_miss(const Snippet& snippet, CodeImage& image, NearestMiss& best) const {
  constexpr std::size_t max_comparisons_per_seed = 50'000'000;
  const std::size_t size = snippet.bytes.size();
  const std::vector<Decoding> decodings = possible_decodings(snippet, image.architecture.pointer_size, false);
  if (decodings.empty()) return;
  const Decoding& decoding = decodings.front();
  const auto stable_count = static_cast<double>(count_in(decoding.stable, {0, size}));
  for (const Range seed : seeds_of(decoding)) {
    std::size_t comparisons = 0;
    for_each_occurrence(image, slice(snippet, seed), [&](const CodeBlock& block, Address at) {
      const Address start = at - seed.start;
      const Range compared{at - std::min(seed.start, at - block.start), std::min(block.end, start + size)};
      std::size_t equal = 0;
      for (Address byte = compared.start; byte < compared.end; ++byte) {
        if (block.bytes[byte - block.start] == snippet.bytes[byte - start] && decoding.stable[byte - start]) ++equal;
      }
      const double share = static_cast<double>(equal) / stable_count;
      if (equal >= min_clipped_evidence && (best.hit ? share > best.share : share >= best.share)) {
        best.hit = Hit{&image, start, compared};
        best.share = share;
      }
      return (comparisons += size) < max_comparisons_per_seed;
    });
  }
}

}  // namespace inquest::locate_x86
