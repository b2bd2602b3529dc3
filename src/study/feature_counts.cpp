#include "study/feature_counts.h"

#include <algorithm>
#include <utility>

namespace inquest {

Cells pointers_to(std::span<const Cell> cells) {
  Cells pointers;
  pointers.reserve(cells.size());
  for (const Cell& cell : cells) pointers.push_back(&cell);
  return pointers;
}

Cells select(const Cells& cells, const CellTest& wanted) {
  Cells selected;
  std::copy_if(cells.begin(), cells.end(), std::back_inserter(selected),
               [&](const Cell* cell) { return wanted(*cell); });
  return selected;
}

std::uint64_t count_episodes(const Cells& cells) {
  std::uint64_t episodes = 0;
  for (const Cell* cell : cells) episodes += cell->episodes;
  return episodes;
}

bool has_feature(const Population& population, const Cell& cell, Index feature) {
  const Feature& wanted = population.features[feature];
  const auto& set = population.feature_sets[wanted.is_code()                      ? cell.module_set
                                            : wanted.kind == Feature::Kind::label ? cell.label_set
                                                                                  : cell.trait_set];
  return std::binary_search(set.begin(), set.end(), feature);
}

CellTest has_all(const Population& population, std::vector<Index> features) {
  return [&population, features = std::move(features)](const Cell& cell) {
    return std::all_of(features.begin(), features.end(), [&](Index f) { return has_feature(population, cell, f); });
  };
}

void FewHosts::add(Index host) {
  if (!is_full() && std::find(hosts.begin(), hosts.begin() + count, host) == hosts.begin() + count)
    hosts[count++] = host;
}

double WeightSums::effective_size() const {
  return total > 1e-6 && sum_of_squares > 1e-9 ? std::min(witnesses, 2 * total * total / sum_of_squares) : 0;
}

WeightSums mass_of(const Cells& cells, const CellWeight& weight_of) {
  WeightSums mass;
  double weight = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    weight += weight_of(*cells[i]);
    if (i + 1 < cells.size() && cells[i + 1]->host == cells[i]->host && cells[i + 1]->cluster == cells[i]->cluster)
      continue;
    mass.total += weight;
    mass.witnesses += weight > 0 ? 1 : 0;
    mass.sum_of_squares += weight * weight;
    weight = 0;
  }
  return mass;
}

double FeatureCounts::weight_of(Index feature) const {
  const auto found = std::lower_bound(features.begin(), features.end(), feature,
                                      [](const Count& count, Index wanted) { return count.feature < wanted; });
  return found != features.end() && found->feature == feature ? found->weight : 0;
}

Tallier::Tallier(const Population& population)
    : population_(population), by_set_(population.feature_sets.size()), by_feature_(population.features.size()) {}

FeatureCounts Tallier::exposures(const Cells& cells, const CellWeight& weight_of) {
  return tally(cells, weight_of, {&Cell::label_set, &Cell::module_set});
}

FeatureCounts Tallier::traits(const Cells& cells, const CellWeight& weight_of) {
  return tally(cells, weight_of, {&Cell::trait_set});
}

FeatureCounts Tallier::tally(const Cells& cells, const CellWeight& weight_of,
                             std::initializer_list<Index Cell::*> fields) {
  // Cells share a few feature sets, so weights are summed per set before they are added to each feature.
  std::vector<Index> sets;
  FeatureCounts result{mass_of(cells, [&](const Cell& cell) {
    const double weight = weight_of(cell);
    if (weight <= 0) return 0.0;
    for (const auto field : fields) {
      Sum& sum = by_set_[cell.*field];
      if (sum.hosts.count == 0) sets.push_back(cell.*field);
      sum.weight += weight;
      sum.hosts.add(cell.host);
    }
    return weight;
  })};
  std::vector<Index> features;
  for (const Index set : sets) {
    const Sum of_set = std::exchange(by_set_[set], {});
    for (const Index feature : population_.feature_sets[set]) {
      Sum& sum = by_feature_[feature];
      sum.weight += of_set.weight;
      if (sum.hosts.is_full()) continue;
      if (sum.hosts.count == 0) features.push_back(feature);
      for (std::size_t i = 0; i < of_set.hosts.count; ++i) sum.hosts.add(of_set.hosts.hosts[i]);
    }
  }
  std::sort(features.begin(), features.end());
  result.features.reserve(features.size());
  for (const Index feature : features) {
    const Sum sum = std::exchange(by_feature_[feature], {});
    result.features.push_back({feature, sum.hosts.count, sum.weight});
  }
  return result;
}

}  // namespace inquest
