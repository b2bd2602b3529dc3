#include "locate/images/references.h"

#include <algorithm>
#include <tuple>

namespace inquest {

void sort_by_target(std::vector<Reference>& references) {
  std::sort(references.begin(), references.end(), [](const Reference& a, const Reference& b) {
    return std::tie(a.target, a.site) < std::tie(b.target, b.site);
  });
}

std::vector<Reference> references_in(const std::vector<Reference>& sorted, Range targets) {
  const auto from = [&](Address target) {
    return std::partition_point(sorted.begin(), sorted.end(), [&](const Reference& r) { return r.target < target; });
  };
  return {from(targets.start), from(std::max(targets.start, targets.end))};
}

}  // namespace inquest
