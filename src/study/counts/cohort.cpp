#include "study/counts/cohort.h"

#include <algorithm>
#include <set>

#include "model/mechanism.h"

namespace inquest {
namespace {

std::optional<Period> watched_period(const Population& population, const Denominators* fleet) {
  const std::optional<Period> seen = period_of(population);
  return seen && fleet != nullptr && fleet->observed ? covering(*seen, *fleet->observed) : seen;
}

}  // namespace

bool has_site(const Cluster& cluster) {
  return is_local(cluster.mechanism) && !cluster.site.empty();
}

Cohort::Cohort(const Population& cases, const Denominators* denominators)
    : population(cases),
      fleet(denominators),
      builds(cases, denominators),
      watched(watched_period(cases, denominators)),
      starts_(cases.clusters.size() + 1),
      programs_(cases.clusters.size()),
      tallier_(cases) {
  for (const Cell& cell : cases.cells) {
    starts_[cell.cluster + 1] = place_of(cell) + 1;
    if (cell.episodes > 0) by_program_[cell.program].push_back(&cell);
  }
  for (Index cluster = 0; cluster < cluster_count(); ++cluster) {
    has_cases_from_logs_ = has_cases_from_logs_ || cases.clusters[cluster].cases_from_logs > 0;
    studied_count_ += is_studied(cluster) ? 1 : 0;
    if (!is_local(cases.clusters[cluster].mechanism) || by_program_.size() == 1) continue;
    std::set<Index> programs;
    for (const Cell& cell : cells_of(cluster)) programs.insert(cell.program);
    if (programs.size() < by_program_.size()) programs_[cluster].assign(programs.begin(), programs.end());
  }
  studied_count_ = std::max(1.0, studied_count_);
  count_hosts_by_feature();
}

void Cohort::count_hosts_by_feature() {
  std::vector<FewHosts> by_set(population.feature_sets.size());
  for (const Cell& cell : population.cells) {
    by_set[cell.label_set].add(cell.host);
    by_set[cell.module_set].add(cell.host);
  }
  hosts_with_.resize(population.features.size());
  for (Index set = 0; set < by_set.size(); ++set) {
    for (const Index feature : population.feature_sets[set]) hosts_with_[feature].add(by_set[set]);
  }
  testable_features_ = std::max(1.0, static_cast<double>(std::ranges::count_if(hosts_with_, &FewHosts::is_full)));
  if (fleet == nullptr) return;
  for (const ServicePeriod& period : fleet->periods) {
    for (const Index label : population.feature_sets[period.label_set]) hosts_with_[label].add(period.host);
  }
}

std::span<const Cell> Cohort::cells_of(Index cluster) const {
  return std::span(population.cells).subspan(starts_[cluster], starts_[cluster + 1] - starts_[cluster]);
}

Cells Cohort::cells_on(Index cluster, Index host) const {
  const std::span<const Cell> cells = cells_of(cluster);
  const auto found = std::ranges::equal_range(cells, host, {}, &Cell::host);
  return pointers_to({found.begin(), found.end()});
}

bool Cohort::crashes_elsewhere(const Cells& on_host) const {
  std::set<Index> programs;
  for (const Cell* cell : on_host) programs.insert(cell->program);
  return std::ranges::any_of(programs, [&](Index program) {
    const auto cells = by_program_.find(program);
    return cells != by_program_.end() && std::ranges::any_of(cells->second, [&](const Cell* cell) {
             return cell->host != on_host.front()->host && !population.hosts[cell->host].empty();
           });
  });
}

}  // namespace inquest
