#include "study/counts/cells.h"

#include <algorithm>

namespace inquest {

Cells pointers_to(std::span<const Cell> cells) {
  Cells pointers;
  pointers.reserve(cells.size());
  for (const Cell& cell : cells) pointers.push_back(&cell);
  return pointers;
}

Cells select(const Cells& cells, const CellTest& wanted) {
  Cells selected;
  std::ranges::copy_if(cells, std::back_inserter(selected), [&](const Cell* cell) { return wanted(*cell); });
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
  return std::ranges::binary_search(set, feature);
}

std::vector<HostEpisodes> episodes_by_host(const Cells& cells) {
  std::vector<HostEpisodes> each;
  for (const Cell* cell : cells) {
    if (cell->episodes > 0) each.push_back({cell->host, cell->episodes});
  }
  if (!std::ranges::is_sorted(each, {}, &HostEpisodes::host)) std::ranges::sort(each, {}, &HostEpisodes::host);
  std::vector<HostEpisodes> sums;
  for (const auto [host, episodes] : each) {
    if (sums.empty() || sums.back().host != host) sums.push_back({host});
    sums.back().episodes += episodes;
  }
  return sums;
}

}  // namespace inquest
