#include "study/hosts/weights.h"

#include <algorithm>
#include <set>

namespace inquest {

std::vector<double> weigh_episodes(const Controls& controls, Index cluster, const Dispersion& dispersion,
                                   const std::vector<OutlierHost>& outliers) {
  const std::span<const Cell> cells = controls.cohort.cells_of(cluster);
  std::vector<double> weights;
  weights.reserve(cells.size());
  for (const Cell& cell : cells) weights.push_back(cell.episodes);
  if (outliers.empty() && dispersion.repeats == 0) return weights;

  std::set<Index> outlying;
  auto total = static_cast<double>(controls.cohort.population.clusters[cluster].episodes);
  for (const OutlierHost& outlier : outliers) {
    outlying.insert(outlier.host);
    total -= static_cast<double>(outlier.episodes - 1);
  }
  std::optional<HostTest> shares;
  for (std::size_t first = 0, last = 0; first < cells.size(); first = last) {
    const Index host = cells[first].host;
    std::uint64_t episodes = 0;
    for (; last < cells.size() && cells[last].host == host; ++last) episodes += cells[last].episodes;
    if (episodes < 2) continue;
    if (!shares) shares.emplace(controls, cluster, pointers_to(cells), dispersion);
    const double mean = shares->expected_share(host) * total;
    const auto all = static_cast<double>(episodes);
    const double kept = outlying.contains(host) ? std::clamp(mean, 1.0, all) : dispersion.independent(episodes, mean);
    for (std::size_t i = first; i < last; ++i) weights[i] *= kept / all;
  }
  return weights;
}

HostEffects weigh_hosts(Controls& controls) {
  const Cohort& cohort = controls.cohort;
  const bool by_hours = cohort.fleet != nullptr && cohort.fleet->fits_selection;
  HostEffects effects{.dispersion = common_dispersion(controls, by_hours ? Basis::fleet : Basis::other_crashes),
                      .outliers = std::vector<std::vector<OutlierHost>>(cohort.cluster_count()),
                      .with_rare_crashes = hosts_with_many_rare_crashes(controls)};
  std::vector<double> weights;
  weights.reserve(cohort.population.cells.size());
  for (Index cluster = 0; cluster < cohort.cluster_count(); ++cluster) {
    const Cluster& size = cohort.population.clusters[cluster];
    const bool may_have_outliers = size.episodes + 1 >= size.hosts + size.cases_without_host + thresholds::min_episodes;
    if (may_have_outliers) {
      effects.outliers[cluster] =
          HostTest(controls, cluster, pointers_to(cohort.cells_of(cluster)), effects.dispersion).outliers();
    }
    const std::vector<double> own = weigh_episodes(controls, cluster, effects.dispersion, effects.outliers[cluster]);
    weights.insert(weights.end(), own.begin(), own.end());
  }
  controls.set_weights(std::move(weights));
  return effects;
}

}  // namespace inquest
