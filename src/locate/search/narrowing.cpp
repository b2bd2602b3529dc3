#include "locate/search/narrowing.h"

#include <algorithm>

#include "locate/cpu/instruction_set.h"

namespace inquest {

std::vector<NarrowingStep> narrowing_of(const Snippet& snippet, MatchTier tier, const Hit& hit, SearchedFiles& files) {
  const InstructionSet& set = hit.image->instruction_set;
  std::vector<NarrowingStep> total;
  files.for_each([&](CodeImage& image, SearchedFiles::ImageId) {
    if (&image.instruction_set != &set) return false;
    std::vector<NarrowingStep> steps = set.narrowing(snippet, tier, hit, image);
    for (std::size_t i = 0; i < std::min(steps.size(), total.size()); ++i) steps[i].candidates += total[i].candidates;
    total = std::move(steps);
    return false;
  });
  return total;
}

std::optional<std::size_t> bytes_to_narrow(const std::vector<Hit>& hits, MatchTier tier) {
  constexpr std::size_t max_distance = 64 << 10;
  const Hit& first = hits.front();
  const auto routine = first.image->routine_at(first.compared.end - 1);
  const ByteView code = first.image->code_at(first.compared.end);
  const std::size_t size =
      std::min({max_distance, code.size(), routine ? routine->end - first.compared.end : std::size_t{256}});
  const Range after{first.compared.end, first.compared.end + size};
  const InstructionSet& set = first.image->instruction_set;
  const std::vector<bool> is_address =
      set.address_bytes(*first.image, after, set.instruction_starts(*first.image, after));
  for (std::size_t i = 0; i < size; ++i) {
    if (is_address[i] && tier != MatchTier::exact) continue;
    for (const Hit& other : hits) {
      const ByteView other_code = other.image->code_at(other.compared.end);
      if (i >= other_code.size() || other_code[i] != code[i]) return i + 1;
    }
  }
  return std::nullopt;
}

}  // namespace inquest
