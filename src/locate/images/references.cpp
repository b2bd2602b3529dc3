#include "locate/images/references.h"

#include <algorithm>
#include <tuple>

namespace inquest {

Reference::Kind use_of_operand(ByteView code, std::size_t operand) {
  const std::uint8_t last = operand > 0 ? code[operand - 1] : 0;
  const std::uint8_t before = operand > 1 ? code[operand - 2] : 0;
  if (is_direct_branch(before, last)) return last == opcodes::call ? Reference::call : Reference::jump;
  const int operation = before == opcodes::indirect ? last >> 3 & 7 : 0;
  return operation == 2 ? Reference::call : operation == 4 ? Reference::jump : Reference::address;
}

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
