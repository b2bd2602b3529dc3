#include "model/population.h"

#include <algorithm>
#include <map>
#include <set>
#include "base/text.h"
#include "model/case.h"

namespace inquest {
namespace {

constexpr std::uint64_t cases_in_a_loop = 10;

/// The field's most common value by episodes, ignoring 0 (unknown). Returns 0 if it has fewer than `min_episodes`.
Index commonest(std::span<const Cell> cells, Index Cell::* field, std::uint64_t min_episodes = 0) {
  std::map<Index, std::uint64_t> counts;
  for (const Cell& cell : cells) {
    if (cell.*field != 0) counts[cell.*field] += cell.episodes;
  }
  const auto most =
      std::max_element(counts.begin(), counts.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return most == counts.end() || most->second < min_episodes ? 0 : most->first;
}

std::string usual_origin(const Population& population, std::span<const Cell> cells, std::uint64_t episodes) {
  std::map<Index, std::uint64_t> by_set;
  for (const Cell& cell : cells) by_set[cell.trait_set] += cell.episodes;
  std::map<Index, std::uint64_t> by_origin;
  for (const auto& [set, count] : by_set) {
    for (const Index index : population.feature_sets[set]) {
      const Feature& trait = population.features[index];
      if (trait.name != origin_trait) continue;
      by_origin[index] += count;
      if (2 * by_origin[index] > episodes) return trait.value;
    }
  }
  return {};
}

void count_cases_from_logs(const Population& population, std::span<const Cell> cells, Cluster& cluster) {
  std::map<Index, std::pair<const Cell*, std::uint64_t>> by_set;
  for (const Cell& cell : cells) by_set.try_emplace(cell.trait_set, &cell, 0).first->second.second += cell.cases;
  for (const auto& [set, group] : by_set) {
    if (trait_named(population, *group.first, reporter_trait)) cluster.cases_from_logs += group.second;
    if (trait_named(population, *group.first, damaged_stack_trait)) cluster.damaged_stacks += group.second;
  }
}

/// Unrelated programs may each have a `Node::next`, so the clusters must also have a program or their site's module in
/// common.
void link_by_origin(std::vector<Cluster>& clusters) {
  constexpr std::size_t max_linked = 20, max_compared = 200;
  std::map<std::string_view, std::vector<const Cluster*>> by_origin;
  for (const Cluster& cluster : clusters) {
    if (!cluster.origin.empty() && !contains(cluster.origin, " in ")) by_origin[cluster.origin].push_back(&cluster);
  }
  for (Cluster& cluster : clusters) {
    const std::vector<const Cluster*>& others = by_origin[cluster.origin];
    for (const Cluster* other : std::span(others).first(std::min(others.size(), max_compared))) {
      const bool is_related = (!cluster.site_module.empty() && cluster.site_module == other->site_module) ||
                              std::ranges::find_first_of(cluster.programs, other->programs) != cluster.programs.end();
      if (other != &cluster && is_related && cluster.same_origin_as.size() < max_linked)
        cluster.same_origin_as.push_back(other->id);
    }
  }
}

std::vector<CrashLoop> find_loops(const Population& population, std::span<const Cell> cells) {
  std::vector<CrashLoop> loops;
  for (std::size_t i = 0; i < cells.size();) {
    const Cell& start = cells[i];
    std::uint64_t cases = 0;
    Time until = start.last;
    do {
      cases += cells[i].cases;
      until = std::max(until, cells[i].last);
      ++i;
    } while (i < cells.size() && cells[i].episodes == 0);
    if (start.first != no_time && cases >= cases_in_a_loop)
      loops.push_back({population.hosts[start.host], cases, start.first, until});
  }
  std::stable_sort(loops.begin(), loops.end(),
                   [](const auto& a, const auto& b) { return std::tie(b.cases, a.from) < std::tie(a.cases, b.from); });
  return loops;
}

}  // namespace

void mark_episodes(std::span<Cell> cells) {
  const Cell* previous = nullptr;
  Time reached = no_time;
  for (Cell& cell : cells) {
    const bool goes_on = reached != no_time && previous->cluster == cell.cluster && previous->host == cell.host &&
                         previous->stack == cell.stack && cell.first - reached <= episode_gap;
    cell.episodes = cell.first == no_time ? cell.cases : goes_on ? 0 : 1;
    reached = goes_on ? std::max(reached, cell.last) : cell.last;
    previous = &cell;
  }
}

std::optional<Index> trait_named(const Population& population, const Cell& cell, std::string_view name) {
  const std::vector<Index>& traits = population.feature_sets[cell.trait_set];
  const auto found =
      std::ranges::find(traits, name, [&](Index trait) -> std::string_view { return population.features[trait].name; });
  return found != traits.end() ? std::optional(*found) : std::nullopt;
}

Cluster summarise(const Population& population, std::span<const Cell> cells, Cluster cluster) {
  Cluster result{.id = std::move(cluster.id),
                 .mechanism = std::move(cluster.mechanism),
                 .site = std::move(cluster.site),
                 .cases = std::move(cluster.cases)};
  const Index usual_traits = commonest(cells, &Cell::trait_set);
  result.example_hash = std::numeric_limits<std::uint64_t>::max();
  std::set<Index> programs;
  for (const Cell& cell : cells) {
    result.count += cell.cases;
    result.episodes += cell.episodes;
    if (&cell == cells.data() || cell.host != (&cell - 1)->host)
      ++(population.hosts[cell.host].empty() ? result.cases_without_host : result.hosts);
    if (cell.first != no_time) {
      result.first_seen = std::min(cell.first, result.first_seen.value_or(cell.first));
      result.last_seen = std::max(cell.last, result.last_seen.value_or(cell.last));
    }
    if (cell.program != 0) programs.insert(cell.program);
    if (cell.trait_set == usual_traits) result.example_hash = std::min(result.example_hash, cell.example);
  }
  for (const Index program : programs) result.programs.push_back(population.names[program]);
  result.message = population.names[commonest(cells, &Cell::message)];
  result.site_module = population.names[commonest(cells, &Cell::site_module)];
  // A suspect module applies to the whole cluster, so it needs a majority of the episodes.
  result.suspect_module = population.names[commonest(cells, &Cell::suspect_module, result.episodes / 2 + 1)];
  result.origin = usual_origin(population, cells, result.episodes);
  count_cases_from_logs(population, cells, result);
  result.loops = find_loops(population, cells);
  return result;
}

void recount_clusters(Population& population) {
  std::vector<std::pair<Cluster, std::span<const Cell>>> counted;
  const std::vector<Cell>& cells = population.cells;
  for (auto first = cells.begin(); first != cells.end();) {
    const auto last =
        std::find_if(first, cells.end(), [&](const Cell& cell) { return cell.cluster != first->cluster; });
    const std::span members(first, last);
    counted.emplace_back(summarise(population, members, std::move(population.clusters[first->cluster])), members);
    first = last;
  }
  std::sort(counted.begin(), counted.end(), [](const auto& a, const auto& b) {
    return std::tie(b.first.count, a.first.id) < std::tie(a.first.count, b.first.id);
  });
  std::vector<Cell> ordered;
  ordered.reserve(cells.size());
  population.clusters.clear();
  for (auto& [cluster, members] : counted) {
    for (const Cell& cell : members)
      ordered.emplace_back(cell).cluster = static_cast<Index>(population.clusters.size());
    population.clusters.push_back(std::move(cluster));
  }
  population.cells = std::move(ordered);
  link_by_origin(population.clusters);
}

}  // namespace inquest
