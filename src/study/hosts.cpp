#include "study/hosts.h"

#include <algorithm>
#include <utility>

#include "model/mechanism.h"
#include "study/statistics.h"

namespace inquest {
namespace {

/// A host is tested only if it has this many times its expected share, or this share of all the episodes.
constexpr double min_excess = 10, overwhelming_share = 0.8;
constexpr double host_limit = 0.001;
/// A floor, because the test is numerically unstable for a host with almost no hours.
constexpr double min_expected_share = 1e-9;

/// How busy each host is, judging by the fleet and by the crashes that are not being tested.
class Exposure {
 public:
  /// `prior` is the weight, in episodes, that is given to the host's share of the hours.
  Exposure(const Cohort& cohort, const Stratum& stratum, const Cells& tested, double prior)
      : fleet_(cohort.fleet), stratum_(stratum), prior_(prior), total_(stratum.load.weight) {
    for (const Cell* cell : tested) {
      const double weight = cell->episodes * cohort.load_scale(cell->cluster);
      tested_[cell->host] += weight;
      total_ -= weight;
    }
  }

  double hosts() const {
    return static_cast<double>(std::max(stratum_.by_host.size(), fleet_ != nullptr ? fleet_->hosts : 0));
  }

  double controls_on(Index host) const { return std::max(0.0, stratum_.by_host.at(host).weight - tested_.at(host)); }

  double expected_share(Index host) const {
    const double equal = 1 / static_cast<double>(stratum_.by_host.size());
    double share = fleet_ != nullptr && fleet_->hours > 0 ? fleet_->host_hours[host] / fleet_->hours : equal;
    // The fleet's other hosts may not run what was selected.
    if (fleet_ != nullptr && (!fleet_->fits_selection || !stratum_.programs.empty()) && stratum_.by_host.size() > 1)
      share = std::max(share, equal);
    return std::max(share, share * (prior_ + controls_on(host)) / (prior_ + share * std::max(total_, 0.0)));
  }

 private:
  const Denominators* fleet_;
  const Stratum& stratum_;
  double prior_;
  double total_;
  std::unordered_map<Index, double> tested_;
};

using Shape = std::function<double(Index host)>;

std::vector<NamedHost> test_hosts(std::map<Index, std::uint64_t> episodes, const Exposure& exposure, const Shape& shape,
                                  double limit) {
  std::uint64_t total = 0;
  for (const auto& [host, count] : episodes) total += count;
  std::erase_if(episodes, [](const auto& entry) { return entry.second < min_episodes; });
  std::vector<NamedHost> named;
  for (;;) {
    std::optional<NamedHost> best;
    for (const auto& [host, count] : episodes) {
      const double p0 = std::max(exposure.expected_share(host), min_expected_share);
      if (p0 >= 1 ||
          static_cast<double>(count) < std::min(min_excess * p0, overwhelming_share) * static_cast<double>(total))
        continue;
      const double p = beta_binomial_tail(count, total, shape(host), shape(host) * (1 - p0) / p0) * exposure.hosts();
      if (p <= limit && (!best || p < best->p_adjusted)) best = {host, p, p0};
    }
    if (!best) return named;
    named.push_back(*best);
    total -= episodes.extract(best->host).mapped() - 1;
  }
}

}  // namespace

std::map<Index, std::uint64_t> episodes_by_host(const Cells& cells) {
  std::map<Index, std::uint64_t> episodes;
  for (const Cell* cell : cells) {
    if (cell->episodes > 0) episodes.try_emplace(episodes.end(), cell->host)->second += cell->episodes;
  }
  return episodes;
}

std::vector<NamedHost> find_hosts(const Cohort& cohort, Index cluster, const Cells& cases) {
  std::map<Index, std::uint64_t> episodes = episodes_by_host(cases);
  if (std::ranges::none_of(episodes, [](const auto& entry) { return entry.second >= min_episodes; })) return {};
  // A mechanism that faulty hardware can cause raises the prior for a bad host, so less evidence is needed.
  const double limit =
      is_physical(cohort.population.clusters[cluster].mechanism) ? significance : host_limit / cohort.studied_count();
  return test_hosts(
      std::move(episodes), Exposure(cohort, cohort.stratum_of(cluster), cases, 1), [](Index) { return 1.0; }, limit);
}

std::vector<NamedHost> hosts_with_many_rare_crashes(const Cohort& cohort) {
  constexpr double prior = 4;
  const Cells rare =
      select(pointers_to(cohort.population.cells), [&](const Cell& cell) { return !cohort.is_studied(cell.cluster); });
  const Exposure exposure(cohort, cohort.everything(), rare, prior);
  return test_hosts(
      episodes_by_host(rare), exposure, [&](Index host) { return prior + exposure.controls_on(host); }, significance);
}

}  // namespace inquest
