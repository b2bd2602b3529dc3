#include "study/coincidence.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "study/hosts.h"

namespace inquest {
namespace {

/// Only the crashes nearest to the change point show what was running then.
constexpr std::size_t nearest_crashes = 30;
/// Thresholds on a feature's share of the cluster and of the quiet period: first for a feature that arrived with
/// the cluster, then for one that left.
constexpr double in_most = 0.8, seldom_before = 0.25;
constexpr double in_few = 0.1, usual_before = 0.7;
/// The feature's share of other crashes must shift this much in the same direction.
constexpr double min_shift = 0.35;

FeatureCounts tally_nearest(const Cohort& cohort, Cells cells, Time time) {
  std::ranges::stable_sort(cells, {}, [&](const Cell* cell) { return std::abs(cell->first - time); });
  cells.resize(std::min(cells.size(), nearest_crashes));
  std::sort(cells.begin(), cells.end());
  return cohort.tallier().exposures(cells, episodes_of);
}

/// Each label's share of these hosts at one time, by the fleet's dated entries.
Shares labels_at(const Cohort& cohort, const std::map<Index, std::uint64_t>& hosts, Time time) {
  Shares shares;
  if (cohort.fleet == nullptr) return shares;
  double running = 0;
  for (const ServicePeriod& stint : cohort.fleet->stints) {
    if (!hosts.contains(stint.host) || !(stint.from || stint.until)) continue;
    const bool is_running = stint.distance_to(time) == 0;
    running += is_running ? 1 : 0;
    for (const Index label : cohort.population.feature_sets[stint.label_set]) shares[label] += is_running ? 1 : 0;
  }
  if (running == 0) return {};
  for (auto& [label, share] : shares) share /= running;
  return shares;
}

}  // namespace

void find_what_changed(const Cohort& cohort, Index cluster, const Period& busy, bool is_onset, Change& change) {
  const auto is_busy = [&](const Cell& cell) { return busy.contains(cell.first); };
  const Cells own = select(pointers_to(cohort.cells_of(cluster)), is_busy);
  const FeatureCounts ours = cohort.tallier().exposures(own, episodes_of);
  const std::map<Index, std::uint64_t> hosts = episodes_by_host(own);
  std::set<Index> programs;
  for (const Cell* cell : own) programs.insert(cell->program);

  // Other crashes of the same programs show what ran: on the same hosts, or anywhere if the cases name none.
  const bool anywhere = cohort.population.clusters[cluster].hosts == 0;
  const Cells others = select(cohort.stratum_of(cluster).sample, [&](const Cell& cell) {
    return cell.first != no_time && programs.contains(cell.program) && (anywhere || hosts.contains(cell.host)) &&
           (cell.cluster != cluster || !is_busy(cell));
  });
  const Time edge = is_onset ? change.earliest : change.latest;
  const FeatureCounts quiet = tally_nearest(
      cohort, select(others, [&](const Cell& cell) { return is_onset ? cell.first < edge : cell.first > edge; }), edge);
  const FeatureCounts alongside = cohort.tallier().exposures(select(others, is_busy), episodes_of);
  const Shares by_fleet = labels_at(cohort, hosts, edge);

  std::set<Index> features;
  for (const FeatureCounts* tally : {&ours, &quiet}) {
    for (const FeatureCounts::Count& count : tally->features) features.insert(count.feature);
  }
  for (const auto& [label, share] : by_fleet) features.insert(label);
  std::vector<Feature>& with_cluster = is_onset ? change.arrived : change.left;
  std::vector<Feature>& without_cluster = is_onset ? change.left : change.arrived;
  for (const Index feature : features) {
    const auto dated = by_fleet.find(feature);
    if (dated == by_fleet.end() && quiet.total < min_episodes) continue;
    const double when_quiet = dated != by_fleet.end() ? dated->second : quiet.share_of(feature);
    // A label that differs from crash to crash has not changed, unless it changed for the other crashes as well.
    const double shift = alongside.share_of(feature) - when_quiet;
    const bool unwitnessed =
        dated != by_fleet.end() || (alongside.total < min_episodes && cohort.population.features[feature].is_code());
    if (ours.share_of(feature) >= in_most && when_quiet <= seldom_before && (unwitnessed || shift >= min_shift)) {
      with_cluster.push_back(cohort.population.features[feature]);
    } else if (ours.share_of(feature) <= in_few && when_quiet >= usual_before && (unwitnessed || shift <= -min_shift)) {
      without_cluster.push_back(cohort.population.features[feature]);
    }
  }
  std::sort(change.arrived.begin(), change.arrived.end());
  std::sort(change.left.begin(), change.left.end());
}

}  // namespace inquest
