#include "study/hosts.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "model/mechanism.h"
#include "study/statistics.h"

namespace inquest {
namespace {

constexpr std::uint64_t least_episodes = 3;

/// How busy each host is, judging by the controls.
class Exposure {
 public:
  Exposure(const Cohort& cohort, const Cells& cases, const Cells& controls) {
    for (const Cell* cell : cases) by_host_[cell->host];
    for (const Cell* cell : controls) {
      by_host_[cell->host] += cohort.control_weight(*cell);
      total_ += cohort.control_weight(*cell);
    }
  }

  double hosts() const { return static_cast<double>(by_host_.size()); }
  double controls_on(Index host) const { return by_host_.at(host); }

  /// `prior` is how many episodes' worth of trust an equal share gets.
  double expected_share(Index host, double prior) const {
    const double equal = 1 / hosts();
    return std::max(equal, equal * (prior + controls_on(host)) / (prior + equal * total_));
  }

 private:
  std::unordered_map<Index, double> by_host_;
  double total_ = 0;
};

using Shape = std::function<double(Index host)>;

std::vector<NamedHost> find_hosts(const Cells& cases, const Exposure& exposure, double prior, const Shape& shape,
                                  double limit) {
  std::map<Index, std::uint64_t> episodes;
  for (const Cell* cell : cases) episodes[cell->host] += cell->episodes;
  std::uint64_t total = count_episodes(cases);
  std::vector<NamedHost> named;
  for (;;) {
    std::optional<NamedHost> best;
    for (const auto& [host, count] : episodes) {
      const double p0 = exposure.expected_share(host, prior);
      if (count < least_episodes || p0 >= 1 ||
          static_cast<double>(count) < std::min(10 * p0, 0.8) * static_cast<double>(total))
        continue;
      const double p = beta_binomial_tail(count, total, shape(host), shape(host) * (1 - p0) / p0) * exposure.hosts();
      if (p <= limit && (!best || p < best->p_adjusted)) best = {host, p};
    }
    if (!best) return named;
    named.push_back(*best);
    total -= std::exchange(episodes[best->host], 1) - 1;
  }
}

bool any_host_has_enough(const Cells& cases) {
  std::map<Index, std::uint64_t> episodes;
  return std::any_of(cases.begin(), cases.end(),
                     [&](const Cell* cell) { return (episodes[cell->host] += cell->episodes) >= least_episodes; });
}

}  // namespace

std::vector<NamedHost> name_hosts(Cohort& cohort, Index cluster) {
  const Cells cases = pointers_to(cohort.cells_of(cluster));
  if (!any_host_has_enough(cases)) return {};
  // A physical mechanism makes a bad host likely beforehand, so it needs less evidence.
  const double limit = is_physical(cohort.population.clusters[cluster].mechanism)
                           ? 0.05
                           : 0.001 / static_cast<double>(cohort.studied_count());
  std::vector<NamedHost> named =
      find_hosts(cases, Exposure(cohort, cases, cohort.controls_of(cluster)), 1, [](Index) { return 1.0; }, limit);
  for (const NamedHost& host : named) cohort.name_host(cluster, host.host);
  return named;
}

std::vector<NamedHost> hosts_with_many_rare_crashes(const Cohort& cohort) {
  constexpr double prior = 4;
  const Cells all = pointers_to(cohort.population.cells);
  const Cells rare = select(all, [&](const Cell& cell) { return !cohort.is_studied(cell.cluster); });
  const Exposure exposure(cohort, rare, select(all, [&](const Cell& cell) { return cohort.is_studied(cell.cluster); }));
  return find_hosts(rare, exposure, prior, [&](Index host) { return prior + exposure.controls_on(host); }, 0.05);
}

}  // namespace inquest
