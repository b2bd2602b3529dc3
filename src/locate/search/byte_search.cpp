#include "locate/search/byte_search.h"

#include "locate/cpu/instruction_set.h"
#include "locate/search/byte_matching.h"

namespace inquest {
namespace {

void find_exact(const Snippet& snippet, CodeImage& image, Hits& hits) {
  const Range whole{0, snippet.bytes.size()};
  const Range anchor = longest_run(snippet.known, whole);
  for_each_occurrence(image, slice(snippet, anchor), [&](const CodeBlock& block, Address found) {
    const Address start = found - anchor.start;
    if (agrees(snippet, snippet.known, whole, block, start)) hits.add({&image, start, {start, start + whole.end}});
    return true;
  });
}

}  // namespace

void find_bytes(const Snippet& snippet, MatchTier tier, CodeImage& image, Hits& hits) {
  if (tier == MatchTier::exact) {
    find_exact(snippet, image, hits);
  } else {
    image.instruction_set.find_masked(snippet, tier == MatchTier::clipped, image, hits);
  }
}

}  // namespace inquest
