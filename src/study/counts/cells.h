#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "model/population.h"

namespace inquest {

/// Always in the population's order.
using Cells = std::vector<const Cell*>;
using CellTest = std::function<bool(const Cell&)>;
using CellWeight = std::function<double(const Cell&)>;

Cells pointers_to(std::span<const Cell> cells);
Cells select(const Cells& cells, const CellTest& wanted);
std::uint64_t count_episodes(const Cells& cells);
inline double episodes_of(const Cell& cell) {
  return cell.episodes;
}
bool has_feature(const Population& population, const Cell& cell, Index feature);

struct HostEpisodes {
  Index host = 0;
  std::uint64_t episodes = 0;
};

/// In order of host. A host on which no episode begins is left out.
std::vector<HostEpisodes> episodes_by_host(const Cells& cells);

}  // namespace inquest
