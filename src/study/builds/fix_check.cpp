#include "study/builds/fix_check.h"

#include <algorithm>

#include "study/builds/successors.h"
#include "study/counts/statistics.h"
#include "study/exposure/baseline.h"

namespace inquest {
namespace {

FixOutcome outcome_of(const FixCheck& check) {
  const bool is_significant = check.p <= thresholds::significance;
  if (check.observed == 0) return is_significant ? FixOutcome::held : FixOutcome::too_early;
  const bool fell = is_significant && static_cast<double>(check.observed) < thresholds::reduced_ratio * check.expected;
  return fell ? FixOutcome::reduced : FixOutcome::failed;
}

FixCheck check_fix_in(const Controls& controls, Index cluster, const Fix& fix) {
  FixCheck check{.fix = fix};
  const Baseline baseline(controls, cluster);
  const Population& population = baseline.cohort.population;
  std::vector<Index> fixed = features_with_fix(baseline.cohort, fix);
  check.counts_later_builds =
      std::ranges::any_of(fixed, [&](Index f) { return population.features[f].value != fix.in->value; });
  std::ranges::sort(fixed);
  const Cells unfixed = select(baseline.cells, [&](const Cell& cell) {
    return std::ranges::none_of(population.feature_sets[fix.in->is_code() ? cell.module_set : cell.label_set],
                                [&](Index feature) { return std::ranges::binary_search(fixed, feature); });
  });
  check.observed = count_episodes(baseline.cells) - count_episodes(unfixed);
  // A crash loop that began without the fix and continued with it counts against the fix.
  if (check.observed == 0 && unfixed.size() < baseline.cells.size()) check.observed = 1;
  const auto before = static_cast<double>(count_episodes(unfixed));
  double share = 0;
  for (const Index feature : fixed) share += baseline.expected_share(feature).value_or(0);
  if (share > 0 && before > 0) {
    const double size = sum_weights(unfixed, episodes_of).effective_size();
    const double observed = static_cast<double>(check.observed) * size / before;
    // Half a crash on the unfixed side keeps the estimate finite where every other crash has the fix.
    share = std::min(share, 1 - 0.5 / std::max(baseline.crashes().size, before));
    check.expected = before * share / (1 - share);
    check.p = baseline.chance_of(size, size + observed, 1 - share, baseline.is_by_hours(fixed.front()));
  }
  check.outcome = outcome_of(check);
  return check;
}

}  // namespace

FixCheck check_fix(RateContrast& rates, Index cluster, const Fix& fix, const std::optional<Change>& onset,
                   std::optional<Time> collected_until) {
  if (!fix.since) return check_fix_in(rates.controls, cluster, fix);
  const Cohort& cohort = rates.cohort;
  const std::optional<Period>& watched = cohort.watched;
  const Time since = *fix.since;
  const std::vector<Time> times = episode_times(cohort.cells_of(cluster));
  const auto first = std::ranges::lower_bound(times, onset ? onset->time : no_time);
  const auto split = std::ranges::lower_bound(times, since);
  FixCheck check{.fix = fix, .observed = static_cast<std::uint64_t>(times.end() - split)};
  // A crash loop that began before the fix and continued after it counts against the fix.
  if (check.observed == 0 && cohort.population.clusters[cluster].last_seen >= since) check.observed = 1;
  const Time until = watched ? std::max(watched->until, collected_until.value_or(no_time)) : no_time;
  if (watched && first < split && until > since) {
    const double scale = independence({first, split});
    const Contrast found =
        rates.between(cluster, {since, until}, static_cast<double>(check.observed) * scale,
                      {onset ? onset->time : watched->from, since - 1}, static_cast<double>(split - first) * scale);
    check.expected = found.expected / scale;
    check.p = found.p;
  }
  check.outcome = outcome_of(check);
  return check;
}

}  // namespace inquest
