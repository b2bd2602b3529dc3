#include "study/hosts/outliers.h"

#include <algorithm>

#include "model/mechanism.h"
#include "study/counts/statistics.h"

namespace inquest {
namespace {

/// A floor, because the test is numerically unstable for a host with almost no hours.
constexpr double min_expected_share = 1e-9;

}  // namespace

HostTest::HostTest(const Controls& controls, const std::vector<Index>& programs, const Cells& tested, double prior)
    : controls_(controls),
      crashes_(controls.crashes(programs)),
      runs_everywhere_(programs.empty() && controls.cohort.fleet != nullptr && controls.cohort.fleet->fits_selection),
      prior_(prior),
      others_(crashes_->total()) {
  std::vector<Exposure::HostWeight> each;
  each.reserve(tested.size());
  for (const Cell* cell : tested) each.push_back({cell->host, controls.control_weight(*cell)});
  std::ranges::stable_sort(each, {}, &Exposure::HostWeight::host);
  for (const auto [host, weight] : each) {
    if (tested_.empty() || tested_.back().host != host) tested_.push_back({host});
    tested_.back().weight += weight;
    others_ -= weight;
  }
}

HostTest::HostTest(const Controls& controls, Index cluster, const Cells& cases, const Dispersion& common)
    : HostTest(controls, controls.cohort.programs_of(cluster), cases, thresholds::host_prior) {
  counts_ = episodes_by_host(cases);
  // A mechanism that faulty hardware can cause makes a bad host likelier, so less evidence is needed.
  const bool physical = is_physical(controls.cohort.population.clusters[cluster].mechanism);
  dispersion_ = physical ? Dispersion{} : common;
  if (!physical) limit_ = thresholds::host_limit / controls.cohort.studied_count();
}

HostTest::HostTest(const Controls& controls, const Cells& rare)
    : HostTest(controls, {}, rare, thresholds::rare_crashes_prior) {
  std::map<Index, std::uint64_t> clusters;
  for (std::size_t i = 0; i < rare.size(); ++i) {
    if (i == 0 || rare[i]->host != rare[i - 1]->host || rare[i]->cluster != rare[i - 1]->cluster)
      ++clusters[rare[i]->host];
  }
  for (const auto& [host, count] : clusters) counts_.push_back({host, count});
}

double HostTest::controls_on(Index host) const {
  const auto own = std::ranges::lower_bound(tested_, host, {}, &Exposure::HostWeight::host);
  return std::max(0.0, crashes_->weight_of_host(host) - (own != tested_.end() && own->host == host ? own->weight : 0));
}

double HostTest::expected_share(Index host) const {
  const auto crashing = static_cast<double>(std::max(crashes_->hosts().size(), tested_.size()));
  double share = 1 / crashing;
  if (const Exposure* hours = controls_.hours().get()) {
    const double of_hours = hours->weight_of_host(host) / hours->total();
    // The fleet's other hosts may not run what was selected. A case without a host has no hours.
    const bool is_exact = of_hours > 0 ? runs_everywhere_ || crashing == 1 : hours->hosts().size() > host;
    share = is_exact ? of_hours : std::max(of_hours, share);
  }
  const double raised = share * (prior_ + controls_on(host)) / (prior_ + share * std::max(others_, 0.0));
  return std::max({share, raised, min_expected_share});
}

double HostTest::p_adjusted(Index host, std::uint64_t episodes, std::uint64_t total, double share) const {
  const auto all = static_cast<double>(total);
  const double min_share = std::min(thresholds::min_host_excess * share, thresholds::overwhelming_share);
  if (share >= 1 || static_cast<double>(episodes) < min_share * all) return 1;
  // Hosts are allowed at least the spread of an exponential distribution, whatever other clusters show.
  const double shape = dispersion_ ? std::min(1.0, dispersion_->shape(share * all)) : prior_ + controls_on(host);
  const Denominators* fleet = controls_.cohort.fleet;
  const auto hosts =
      static_cast<double>(std::max({crashes_->hosts().size(), tested_.size(), fleet != nullptr ? fleet->hosts : 0}));
  return hosts * beta_binomial_tail(episodes, total, shape, shape * (1 - share) / share, limit_ / hosts);
}

std::vector<OutlierHost> HostTest::outliers() const {
  std::uint64_t total = 0;
  std::vector<HostEpisodes> open;
  for (const HostEpisodes& count : counts_) {
    total += count.episodes;
    if (count.episodes >= thresholds::min_episodes) open.push_back(count);
  }
  std::ranges::stable_sort(open, std::greater(), &HostEpisodes::episodes);
  std::vector<OutlierHost> found;
  // One outlier's episodes can hide another's, so each is taken out of the total.
  const auto take_if_outlier = [&](const HostEpisodes& count) {
    const double p = p_adjusted(count.host, count.episodes, total, expected_share(count.host));
    if (p > limit_) return false;
    found.push_back({count.host, count.episodes, p});
    total -= count.episodes - 1;
    return true;
  };
  while (std::erase_if(open, take_if_outlier) > 0) {
  }
  std::ranges::stable_sort(found, std::greater(), &OutlierHost::episodes);
  return found;
}

bool HostTest::stands_out_among(double share_of_peers, Index host, std::uint64_t episodes, std::uint64_t total) const {
  return p_adjusted(host, episodes, total, expected_share(host) / share_of_peers) <= limit_;
}

bool is_rare(const Cohort& cohort, Index cluster) {
  const Cluster& size = cohort.population.clusters[cluster];
  return !cohort.is_studied(cluster) || size.hosts + size.cases_without_host == 1;
}

std::vector<OutlierHost> hosts_with_many_rare_crashes(const Controls& controls) {
  const Cohort& cohort = controls.cohort;
  Cells rare;
  for (Index cluster = 0; cluster < cohort.cluster_count(); ++cluster) {
    if (!is_rare(cohort, cluster)) continue;
    for (const Cell& cell : cohort.cells_of(cluster)) rare.push_back(&cell);
  }
  return rare.empty() ? std::vector<OutlierHost>() : HostTest(controls, rare).outliers();
}

}  // namespace inquest
