#include "locate/similar/paste_features.h"

#include <algorithm>
#include <cmath>

#include "locate/cpu/instruction_set.h"

namespace inquest {

PasteFeatures::PasteFeatures(const Snippet& snippet, const Architecture& cpu) : architecture(cpu) {
  DataFlow flow(cpu, nullptr);
  const std::vector<std::string> texts = instruction_set_of(cpu).trace_paste(snippet, flow);
  const Trace& trace = flow.trace();
  // An instruction whose length the paste does not show is traced as if it had the shortest.
  const auto marked =
      snippet.marked_instruction ? *snippet.marked_instruction * cpu.instruction_alignment : snippet.marked;
  const auto is_faulting = [&](const TracedInstruction& instruction) {
    return marked && instruction.contains(snippet.address.value_or(0) + *marked);
  };
  const std::size_t count = trace.instructions.size();
  const std::size_t fault = std::ranges::find_if(trace.instructions, is_faulting) - trace.instructions.begin();
  const std::size_t first =
      fault == count ? 0
                     : std::min(saturating_sub(fault, max_instructions / 2), saturating_sub(count, max_instructions));
  const Range kept{first, std::min(count, first + max_instructions)};
  if (count == 0) return;

  for (const Feature feature : trace.features_of(kept)) {
    if (features.size() < max_features && std::ranges::count(features, feature) == 0) features.push_back(feature);
  }
  std::ranges::sort(features);
  for (std::size_t i = features.size(); i > 0; --i)
    filter_[features[i - 1] >> filter_shift] = static_cast<std::uint16_t>(i);
  counts_.resize(features.size());
  for (std::size_t i = kept.start; i < kept.end; ++i)
    instructions.push_back(
        {texts[i], i == fault, trace.instructions[i].ends_block, find(trace.features_of({i, i + 1}))});
}

PasteFeatures::Set PasteFeatures::find(std::span<const Feature> others) const {
  Set found;
  // Whether a feature passes the filter cannot be predicted, so those that do are gathered without a branch.
  std::array<Feature, 64> likely;
  for (; !others.empty(); others = others.subspan(std::min(others.size(), likely.size()))) {
    std::size_t count = 0;
    for (const Feature feature : others.first(std::min(others.size(), likely.size()))) {
      likely[count] = feature;
      count += filter_[feature >> filter_shift] != 0 ? 1 : 0;
    }
    for (const Feature feature : std::span(likely).first(count)) {
      for (std::size_t i = filter_[feature >> filter_shift] - 1U; i < features.size() && features[i] <= feature; ++i) {
        if (features[i] == feature) found.set(i);
      }
    }
  }
  return found;
}

void PasteFeatures::count_piece(const Set& found) {
  ++piece_count_;
  for_each_member(found, [&](std::size_t feature) { ++counts_[feature]; });
}

double PasteFeatures::rarity(std::size_t feature) const {
  // In a tiny file every feature would seem common.
  constexpr double imagined_pieces = 200;
  if (!is_indexed(features[feature])) return 0;
  return std::log((static_cast<double>(piece_count_) + imagined_pieces) /
                  (static_cast<double>(counts_[feature]) + 0.5));
}

}  // namespace inquest
