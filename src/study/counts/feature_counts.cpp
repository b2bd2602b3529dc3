#include "study/counts/feature_counts.h"

#include <algorithm>
#include <utility>

namespace inquest {

void FewHosts::add(Index host) {
  if (!is_full() && std::find(hosts.begin(), hosts.begin() + count, host) == hosts.begin() + count)
    hosts[count++] = host;
}

void FewHosts::add(const FewHosts& others) {
  for (std::size_t i = 0; i < others.count && !is_full(); ++i) add(others.hosts[i]);
}

double WeightSums::effective_size() const {
  return total > 1e-6 && sum_of_squares > 1e-9 ? std::min(witnesses, 2 * total * total / sum_of_squares) : 0;
}

WeightSums sum_weights(const Cells& cells, const CellWeight& weight_of) {
  WeightSums sums;
  double weight = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    weight += weight_of(*cells[i]);
    if (i + 1 < cells.size() && cells[i + 1]->host == cells[i]->host && cells[i + 1]->cluster == cells[i]->cluster)
      continue;
    sums.total += weight;
    sums.witnesses += weight > 0 ? 1 : 0;
    sums.sum_of_squares += weight * weight;
    weight = 0;
  }
  return sums;
}

double FeatureCounts::weight_of(Index feature) const {
  const auto found = std::ranges::lower_bound(features, feature, {}, &Count::feature);
  return found != features.end() && found->feature == feature ? found->weight : 0;
}

Tallier::Tallier(const Population& population)
    : population_(population), by_set_(population.feature_sets.size()), by_feature_(population.features.size()) {}

void Tallier::add(Index set, Index other_set, Index host, double weight) {
  if (weight <= 0) return;
  total_ += weight;
  // Many cases share a feature set, so weights are summed by set before they are added to each feature.
  for (const Index one : {set, other_set}) {
    if (one == 0) continue;
    Sum& sum = by_set_[one];
    if (sum.hosts.count == 0) added_sets_.push_back(one);
    sum.weight += weight;
    sum.hosts.add(host);
  }
}

FeatureCounts Tallier::take() {
  std::vector<Index> features;
  for (const Index set : added_sets_) {
    const Sum of_set = std::exchange(by_set_[set], {});
    for (const Index feature : population_.feature_sets[set]) {
      Sum& sum = by_feature_[feature];
      sum.weight += of_set.weight;
      if (sum.hosts.is_full()) continue;
      if (sum.hosts.count == 0) features.push_back(feature);
      sum.hosts.add(of_set.hosts);
    }
  }
  added_sets_.clear();
  std::ranges::sort(features);
  FeatureCounts result{.total = std::exchange(total_, 0)};
  result.features.reserve(features.size());
  for (const Index feature : features) {
    const Sum sum = std::exchange(by_feature_[feature], {});
    result.features.push_back({feature, sum.hosts.count, sum.weight});
  }
  return result;
}

FeatureCounts Tallier::exposures(const Cells& cells, const CellWeight& weight_of) {
  for (const Cell* cell : cells) add(cell->label_set, cell->module_set, cell->host, weight_of(*cell));
  return take();
}

FeatureCounts Tallier::traits(const Cells& cells, const CellWeight& weight_of) {
  for (const Cell* cell : cells) add(cell->trait_set, 0, cell->host, weight_of(*cell));
  return take();
}

}  // namespace inquest
