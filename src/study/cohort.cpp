#include "study/cohort.h"

#include <algorithm>

#include "model/mechanism.h"
#include "study/tally.h"

namespace inquest {

Cohort::Cohort(const Population& cases)
    : population(cases), starts_(cases.clusters.size() + 1), scales_(cases.clusters.size(), 1) {
  for (const Cell& cell : cases.cells) {
    weights_.push_back(cell.episodes);
    starts_[cell.cluster + 1] = weights_.size();
  }
  std::vector<std::uint64_t> sizes;
  for (Index cluster = 0; cluster < cases.clusters.size(); ++cluster) {
    if (is_studied(cluster)) sizes.push_back(cases.clusters[cluster].episodes);
  }
  studied_count_ = sizes.size();
  std::sort(sizes.begin(), sizes.end());
  largest_control_ = std::max(30.0, sizes.empty() ? 0.0 : static_cast<double>(sizes[(sizes.size() - 1) / 2]));
  for (Index cluster = 0; cluster < cases.clusters.size(); ++cluster) rescale(cluster);

  hosts_with_.resize(cases.features.size());
  for (const auto& [feature, count] :
       tally(cases, pointers_to(cases.cells), [](const Cell& cell) { return cell.cases; }).features) {
    hosts_with_[feature] = count.hosts.count;
    testable_features_ += count.hosts.is_full() ? 1 : 0;
  }
  testable_features_ = std::max<std::size_t>(testable_features_, 1);
}

std::span<const Cell> Cohort::cells_of(Index cluster) const {
  return std::span(population.cells).subspan(starts_[cluster], starts_[cluster + 1] - starts_[cluster]);
}

bool Cohort::has(const Cell& cell, Index feature) const {
  const auto& set =
      population
          .feature_sets[population.features[feature].kind == Feature::Kind::label ? cell.label_set : cell.module_set];
  return std::binary_search(set.begin(), set.end(), feature);
}

void Cohort::rescale(Index cluster) {
  double total = 0;
  for (const Cell& cell : cells_of(cluster)) total += weight(cell);
  scales_[cluster] = total > largest_control_ ? largest_control_ / total : 1;
}

void Cohort::name_host(Index cluster, Index host) {
  const Cells on_host = select(pointers_to(cells_of(cluster)), [&](const Cell& cell) { return cell.host == host; });
  const auto episodes = static_cast<double>(count_episodes(on_host));
  for (const Cell* cell : on_host) weights_[cell - population.cells.data()] = cell->episodes / episodes;
  rescale(cluster);
}

std::vector<bool> Cohort::comparable_programs(Index cluster) const {
  std::vector<bool> comparable(population.names.size(), !is_local(population.clusters[cluster].mechanism));
  for (const Cell& cell : cells_of(cluster)) comparable[cell.program] = true;
  return comparable;
}

Cells Cohort::controls_of(Index cluster) const {
  const std::vector<bool> comparable = comparable_programs(cluster);
  Cells controls;
  for (const Cell& cell : population.cells) {
    if (cell.cluster != cluster && comparable[cell.program] && scales_[cell.cluster] > 0) controls.push_back(&cell);
  }
  return controls;
}

Cells pointers_to(std::span<const Cell> cells) {
  Cells pointers;
  pointers.reserve(cells.size());
  for (const Cell& cell : cells) pointers.push_back(&cell);
  return pointers;
}

Cells select(const Cells& cells, const std::function<bool(const Cell&)>& wanted) {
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

}  // namespace inquest
