#include "study/exposure/label_sets.h"

#include <algorithm>
#include <iterator>

namespace inquest {

LabelSets::LabelSets(Population& population) : population_(population) {
  for (Index i = 0; i < population.features.size(); ++i) {
    if (population.features[i].kind == Feature::Kind::label) labels_[population.features[i]] = i;
  }
}

Index LabelSets::set_of(std::vector<Index> features) {
  std::sort(features.begin(), features.end());
  const auto [entry, is_new] = sets_.try_emplace(features, static_cast<Index>(population_.feature_sets.size()));
  if (is_new) population_.feature_sets.push_back(std::move(features));
  return entry->second;
}

Index LabelSets::of(const std::map<std::string, std::string>& labels) {
  std::vector<Index> features;
  for (const auto& [key, value] : labels) {
    const auto [entry, is_new] =
        labels_.try_emplace({Feature::Kind::label, key, value}, static_cast<Index>(population_.features.size()));
    if (is_new) population_.features.push_back(entry->first);
    features.push_back(entry->second);
  }
  return set_of(std::move(features));
}

Index LabelSets::common_to(Index set, Index other) {
  std::vector<Index> common;
  std::ranges::set_intersection(population_.feature_sets[set], population_.feature_sets[other],
                                std::back_inserter(common));
  return set_of(std::move(common));
}

Index LabelSets::filled_from(Index own, Index more) {
  std::vector<Index> features = population_.feature_sets[own];
  const std::size_t own_count = features.size();
  for (const Index label : population_.feature_sets[more]) {
    const auto same_key = std::find_if(features.begin(), features.end(), [&](Index other) {
      return other == label || population_.features[other].name == population_.features[label].name;
    });
    if (same_key == features.end()) features.push_back(label);
  }
  return features.size() == own_count ? own : set_of(std::move(features));
}

}  // namespace inquest
