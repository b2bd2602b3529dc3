#include "store/merge_cells.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace inquest {
namespace {

Time slot_of(Time time) {
  return time == no_time ? no_time : time / episode_gap - (time % episode_gap < 0 ? 1 : 0);
}

auto series_of(const Cell& c) {
  return std::tie(c.cluster, c.host, c.stack);
}

auto kind_of(const Cell& c) {
  return std::tie(c.label_set, c.module_set, c.trait_set, c.program, c.message, c.site_module, c.suspect_module, c.cpu);
}

bool in_time_order(const Cell& a, const Cell& b) {
  if (series_of(a) != series_of(b)) return series_of(a) < series_of(b);
  return a.first != b.first ? a.first < b.first : kind_of(a) < kind_of(b);
}

/// Within a time slot, later cells are merged into the first cell of the same kind, which preserves the order.
std::vector<Cell> merge_within_slots(const std::vector<Cell>& cells) {
  std::vector<Cell> merged;
  merged.reserve(cells.size());
  const auto by_kind = [&](std::size_t a, std::size_t b) { return kind_of(merged[a]) < kind_of(merged[b]); };
  std::set<std::size_t, decltype(by_kind)> in_slot(by_kind);
  const auto slot = [](const Cell& cell) { return cell.host == 0 ? cell.first : slot_of(cell.first); };
  for (const Cell& cell : cells) {
    const bool same_slot =
        !merged.empty() && series_of(merged.back()) == series_of(cell) && slot(merged.back()) == slot(cell);
    if (!same_slot) in_slot.clear();
    if (same_slot && in_slot.empty()) in_slot.insert(merged.size() - 1);
    merged.push_back(cell);
    if (!same_slot) continue;
    const auto [kept, is_new] = in_slot.insert(merged.size() - 1);
    if (is_new) continue;
    merged.pop_back();
    merged[*kept].cases += cell.cases;
    merged[*kept].last = std::max(merged[*kept].last, cell.last);
    merged[*kept].example = std::min(merged[*kept].example, cell.example);
  }
  return merged;
}

/// Each case without a host becomes a host of its own, listed after the cluster's named hosts.
void set_cells(const std::vector<Cell>& merged, Population& population) {
  std::vector<Cell>& cells = population.cells;
  cells.clear();
  for (auto first = merged.begin(); first != merged.end();) {
    const auto last = std::find_if(first, merged.end(), [&](const Cell& c) { return c.cluster != first->cluster; });
    const auto named = std::find_if(first, last, [](const Cell& cell) { return cell.host != 0; });
    cells.insert(cells.end(), named, last);
    for (; first != named; ++first) {
      for (std::uint32_t i = 0; i < first->cases; ++i) {
        Cell& own = cells.emplace_back(*first);
        own.cases = 1;
        own.host = static_cast<Index>(population.hosts.size());
        population.hosts.emplace_back();
      }
    }
    first = last;
  }
}

}  // namespace

void merge_cells(Population& population) {
  std::sort(population.cells.begin(), population.cells.end(), in_time_order);
  set_cells(merge_within_slots(population.cells), population);
}

}  // namespace inquest
