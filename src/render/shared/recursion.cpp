#include "render/shared/recursion.h"

namespace inquest {
namespace {

bool same_location(const Frame& a, const Frame& b) {
  return a.address == b.address && a.module_offset == b.module_offset && a.line == b.line && a.function == b.function &&
         a.module == b.module && a.file == b.file;
}

}  // namespace

Recursion recursion_at(const std::vector<Frame>& frames, std::size_t start) {
  constexpr std::size_t max_period = 64;
  constexpr std::size_t min_repeats = 4;
  for (std::size_t period = 1; period <= max_period && start + period * min_repeats <= frames.size(); ++period) {
    std::size_t end = start + period;
    while (end < frames.size() && same_location(frames[end], frames[end - period])) ++end;
    if ((end - start) / period >= min_repeats) return {period, (end - start) / period};
  }
  return {};
}

}  // namespace inquest
