#include "study/time/what_changed.h"

#include <algorithm>
#include <set>

namespace inquest {
namespace {

/// Limits on work: the crashes that are looked at on each side of a change point, and the hosts in the fleet.
constexpr std::ptrdiff_t max_looked_at = 3000;
constexpr std::size_t max_alongside = 100, max_hosts = 200;

/// Each label's share of these hosts at one time, by the fleet's dated entries.
std::map<Index, double> labels_at(const Cohort& cohort, const std::vector<HostEpisodes>& hosts, Time time) {
  std::map<Index, double> shares;
  if (cohort.fleet == nullptr) return shares;
  double running = 0;
  for (std::size_t i = 0; i < hosts.size(); i += hosts.size() / max_hosts + 1) {
    for (const ServicePeriod& period : cohort.fleet->periods_of(hosts[i].host)) {
      if (!(period.from || period.until) || period.distance_to(time) > 0) continue;
      running += 1;
      for (const Index label : cohort.population.feature_sets[period.label_set]) shares[label] += 1;
    }
  }
  for (auto& [label, share] : shares) share /= running;
  return shares;
}

/// Counts the features of up to `most` wanted cells, from `first` toward `last` in steps of `stride`.
FeatureCounts count_some(const Cohort& cohort, const Cells& cells, std::ptrdiff_t first, std::ptrdiff_t last,
                         std::ptrdiff_t stride, const CellTest& is_wanted, std::size_t most) {
  for (std::ptrdiff_t i = first, looked_at = 0; most > 0 && looked_at < max_looked_at && (last - i) * stride > 0;
       i += stride, ++looked_at) {
    if (!is_wanted(*cells[i])) continue;
    cohort.tallier().add(cells[i]->label_set, cells[i]->module_set, cells[i]->host, cells[i]->episodes);
    --most;
  }
  return cohort.tallier().take();
}

}  // namespace

void find_what_changed(RateContrast& rates, Index cluster, const Period& busy, bool is_onset, Change& change) {
  const Cohort& cohort = rates.cohort;
  const auto is_busy = [&](const Cell& cell) { return busy.contains(cell.first); };
  const Cells own = select(pointers_to(cohort.cells_of(cluster)), is_busy);
  const FeatureCounts ours = cohort.tallier().exposures(own, episodes_of);
  const std::vector<HostEpisodes> hosts = episodes_by_host(own);
  std::vector<Index> programs;
  for (const Cell* cell : own) {
    if (std::ranges::find(programs, cell->program) == programs.end()) programs.push_back(cell->program);
  }
  std::vector<bool> is_own_host(cohort.population.hosts.size());
  for (const HostEpisodes& host : hosts) is_own_host[host.host] = true;

  // Other crashes of the same programs show what ran: on the same hosts, or anywhere if the cases name none.
  const bool anywhere = cohort.population.clusters[cluster].hosts == 0;
  const CellTest is_witness = [&](const Cell& cell) {
    return (anywhere || is_own_host[cell.host]) && (cell.cluster != cluster || !is_busy(cell)) &&
           std::ranges::find(programs, cell.program) != programs.end();
  };
  const Cells& all = rates.in_order_of_time(cohort.programs_of(cluster));
  const auto first_at = [&](Time time) { return std::ranges::lower_bound(all, time, {}, &Cell::first) - all.begin(); };
  const Time edge = is_onset ? change.earliest : change.latest;
  const FeatureCounts quiet =
      is_onset
          ? count_some(cohort, all, first_at(edge) - 1, -1, -1, is_witness, thresholds::nearest_crashes)
          : count_some(cohort, all, first_at(edge + 1), std::ssize(all), 1, is_witness, thresholds::nearest_crashes);
  const std::ptrdiff_t first = first_at(busy.from);
  const std::ptrdiff_t last = first_at(busy.until + 1);
  const FeatureCounts alongside =
      count_some(cohort, all, first, last, (last - first) / max_looked_at + 1, is_witness, max_alongside);
  const std::map<Index, double> by_fleet = labels_at(cohort, hosts, edge);

  // Only a feature that is common on one side can have changed.
  std::set<Index> features;
  for (const FeatureCounts* counts : {&ours, &quiet}) {
    for (const FeatureCounts::Count& count : counts->features) {
      if (count.weight * 2 > counts->total) features.insert(count.feature);
    }
  }
  for (const auto& [label, share] : by_fleet) features.insert(label);
  std::vector<Feature>& with_cluster = is_onset ? change.arrived : change.left;
  std::vector<Feature>& without_cluster = is_onset ? change.left : change.arrived;
  for (const Index feature : features) {
    const bool is_dated = !by_fleet.empty() && (by_fleet.contains(feature) || cohort.fleet->knows(feature));
    if (!is_dated && quiet.total < thresholds::min_episodes) continue;
    const double when_quiet = !is_dated                    ? quiet.share_of(feature)
                              : by_fleet.contains(feature) ? by_fleet.at(feature)
                                                           : 0;
    // A label that differs from crash to crash has not changed, unless it changed for the other crashes as well.
    const double shift = alongside.share_of(feature) - when_quiet;
    const bool unwitnessed =
        is_dated || (alongside.total < thresholds::min_episodes && cohort.population.features[feature].is_code());
    if (ours.share_of(feature) >= thresholds::in_most && when_quiet <= thresholds::seldom_before &&
        (unwitnessed || shift >= thresholds::min_shift)) {
      with_cluster.push_back(cohort.population.features[feature]);
    } else if (ours.share_of(feature) <= thresholds::in_few && when_quiet >= thresholds::usual_before &&
               (unwitnessed || shift <= -thresholds::min_shift)) {
      without_cluster.push_back(cohort.population.features[feature]);
    }
  }
  std::ranges::sort(change.arrived);
  std::ranges::sort(change.left);
}

}  // namespace inquest
