#include "study/builds/label_lists.h"

#include <algorithm>
#include <map>
#include "study/builds/build_order.h"

namespace inquest {

void list_labels(const Population& population, const Denominators* fleet, Study& study) {
  constexpr std::size_t max_labels = 2000, max_values = 100, max_series = 20, max_builds = 200;
  std::map<std::string_view, std::size_t> counts;
  for (const Feature& feature : population.features) {
    if (feature.kind == Feature::Kind::label && feature.name != "host" && ++counts[feature.name] <= max_values &&
        study.labels.size() < max_labels)
      study.labels.push_back(feature);
  }
  std::ranges::sort(study.labels);

  std::vector<BuildSeries> all = BuildOrder(population, fleet).all_series();
  std::erase_if(all, [](const BuildSeries& series) { return series.builds.size() < 2; });
  std::ranges::stable_partition(
      all, [&](const BuildSeries& series) { return !population.features[series.builds.front()].is_code(); });
  for (const BuildSeries& series : std::span(all).first(std::min(all.size(), max_series))) {
    std::vector<Feature>& builds = study.releases.emplace_back();
    for (const Index build : std::span(series.builds).last(std::min(series.builds.size(), max_builds)))
      builds.push_back(population.features[build]);
  }
}

}  // namespace inquest
