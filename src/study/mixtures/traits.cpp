#include "study/mixtures/traits.h"

#include <algorithm>

#include "model/case.h"
#include "signature/traits.h"
#include "study/counts/statistics.h"

namespace inquest {

TraitFinder::TraitFinder(const Controls& controls)
    : controls_(controls),
      cohort_(controls.cohort),
      all_(tally_controls(pointers_to(cohort_.population.cells))),
      all_measured_(measured(all_)) {}

FeatureCounts TraitFinder::tally_controls(const Cells& cells) const {
  return cohort_.tallier().traits(cells, [this](const Cell& cell) { return controls_.control_weight(cell); });
}

std::map<std::string_view, double> TraitFinder::measured(const FeatureCounts& tally) const {
  std::map<std::string_view, double> weights;
  for (const FeatureCounts::Count& count : tally.features)
    weights[cohort_.population.features[count.feature].name] += count.weight;
  weights[frame_trait] = tally.total;
  return weights;
}

std::vector<Trait> TraitFinder::traits_of(Index cluster) const {
  constexpr std::size_t max_measurements = 6;
  constexpr std::size_t max_frames = 2;
  const Cells cells = pointers_to(cohort_.cells_of(cluster));
  const FeatureCounts ours = cohort_.tallier().traits(cells, episodes_of);
  const FeatureCounts as_controls = tally_controls(cells);
  std::map<std::string_view, double> own_measured = measured(as_controls);

  std::vector<Trait> measurements;
  std::vector<Trait> frames;
  for (const FeatureCounts::Count& count : ours.features) {
    const Feature& feature = cohort_.population.features[count.feature];
    const bool is_frame = feature.name == frame_trait;
    if (feature.name == reporter_trait) continue;
    if (count.weight < thresholds::min_trait_share * ours.total || !all_measured_.contains(feature.name) ||
        (is_frame && feature.value == cohort_.population.clusters[cluster].site))
      continue;
    const double others = all_measured_.at(feature.name) - own_measured[feature.name];
    if (others < 1) continue;
    const double with = std::clamp(all_.weight_of(count.feature) - as_controls.weight_of(count.feature), 0.0, others);
    const Trait trait{feature, count.weight / ours.total, with < 1e-6 ? 0 : with / others};
    if (trait.share - trait.share_elsewhere < thresholds::min_trait_difference) continue;
    const double p = TwoByTwo{count.weight, ours.total - count.weight, with, others - with}.fisher_p();
    if (p * static_cast<double>(ours.features.size()) <= thresholds::significance)
      (is_frame ? frames : measurements).push_back(trait);
  }
  for (auto* traits : {&measurements, &frames})
    std::ranges::stable_sort(*traits, {}, [](const Trait& trait) { return trait.share_elsewhere - trait.share; });
  measurements.resize(std::min(measurements.size(), max_measurements));
  frames.resize(std::min(frames.size(), max_frames));
  measurements.insert(measurements.end(), frames.begin(), frames.end());
  return measurements;
}

}  // namespace inquest
