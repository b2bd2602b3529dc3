#include "diagnose/stack_window.h"

#include <algorithm>

namespace inquest {

Range arguments_and_environment(const ProcessImage& image) {
  // The kernel puts the AT_RANDOM bytes just below the strings.
  const auto random = image.process().auxiliary_value(auxv::random_bytes);
  const Mapping* stack = random ? image.mapping_at(*random) : nullptr;
  return stack != nullptr ? Range{*random, stack->end} : Range{};
}

Range stack_window(const ProcessImage& image, Address sp, std::uint64_t above) {
  const std::uint64_t signal_frame = image.process().auxiliary_value(auxv::min_signal_stack).value_or(0);

  const std::uint64_t below =
      std::clamp<std::uint64_t>(signal_frame + 512, image.architecture().typical_signal_frame_size, 16 << 10);
  Range window{saturating_sub(sp, below), saturating_add(sp, above)};
  // After an overflow the stack pointer is below the stack.
  const auto& mappings = image.process().mappings;
  const auto stack = std::find_if(mappings.begin(), mappings.end(),
                                  [&](const Mapping& m) { return m.end > sp && m.allows(may_write); });
  if (stack == mappings.end()) return {};
  window = {std::max(window.start, stack->start), std::min(window.end, stack->end)};
  const Range strings = arguments_and_environment(image);
  if (stack->contains(strings.start)) window.end = std::min(window.end, strings.start);
  return window.size() > 0 ? window : Range{};
}

}  // namespace inquest
