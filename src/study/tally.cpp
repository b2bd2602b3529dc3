#include "study/tally.h"

#include <algorithm>

namespace inquest {

void FewHosts::add(Index host) {
  if (!is_full() && std::find(hosts.begin(), hosts.begin() + count, host) == hosts.begin() + count)
    hosts[count++] = host;
}

double Tally::weight_of(Index feature) const {
  const auto found = features.find(feature);
  return found == features.end() ? 0 : found->second.weight;
}

void Tally::add(const Tally& other, double sign) {
  total += sign * other.total;
  witnesses += sign * other.witnesses;
  sum_of_squares += sign * other.sum_of_squares;
  for (const auto& [feature, count] : other.features) features[feature].weight += sign * count.weight;
}

Tally tally(const Population& population, const std::vector<const Cell*>& cells,
            const std::function<double(const Cell&)>& weight_of) {
  Tally result;
  // Cells share a few sets, so they are summed by set before the sets are opened.
  std::unordered_map<Index, Tally::Count> by_set;
  double witness_weight = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = *cells[i];
    const double weight = weight_of(cell);
    witness_weight += weight;
    for (const Index set : {cell.label_set, cell.module_set}) {
      if (weight <= 0) break;
      Tally::Count& count = by_set[set];
      count.weight += weight;
      count.hosts.add(cell.host);
    }
    if (i + 1 < cells.size() && cells[i + 1]->host == cell.host && cells[i + 1]->cluster == cell.cluster) continue;
    result.total += witness_weight;
    result.witnesses += witness_weight > 0 ? 1 : 0;
    result.sum_of_squares += witness_weight * witness_weight;
    witness_weight = 0;
  }
  for (const auto& [set, of_set] : by_set) {
    for (const Index feature : population.feature_sets[set]) {
      Tally::Count& count = result.features[feature];
      count.weight += of_set.weight;
      for (std::size_t i = 0; i < of_set.hosts.count; ++i) count.hosts.add(of_set.hosts.hosts[i]);
    }
  }
  return result;
}

double effective_size(double total, double witnesses, double sum_of_squares) {
  return sum_of_squares > 1e-9 ? std::min(witnesses, 2 * total * total / sum_of_squares) : 0;
}

}  // namespace inquest
