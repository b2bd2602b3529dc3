#include "study/fix_check.h"

#include <algorithm>

#include "study/baseline.h"
#include "study/statistics.h"
#include "study/successors.h"

namespace inquest {
namespace {

FixOutcome outcome_of(const FixCheck& check) {
  if (check.observed == 0) return check.p <= significance ? FixOutcome::held : FixOutcome::too_early;
  const bool fell = check.p <= significance && static_cast<double>(check.observed) * 2 < check.expected;
  return fell ? FixOutcome::reduced : FixOutcome::failed;
}

FixCheck check_fix_in(const Cohort& cohort, Index cluster, const Fix& fix) {
  FixCheck check{.fix = fix};
  const std::vector<Index> fixed = fix.in ? with_successors(cohort.population, *fix.in) : std::vector<Index>();
  const Cells cases = pointers_to(cohort.cells_of(cluster));
  const Cells unfixed = select(cases, [&](const Cell& cell) {
    return std::ranges::none_of(fixed, [&](Index feature) { return has_feature(cohort.population, cell, feature); });
  });
  check.observed = count_episodes(cases) - count_episodes(unfixed);
  // A crash loop that began without the fix and continued with it counts against the fix.
  if (check.observed == 0 && unfixed.size() < cases.size()) check.observed = 1;
  const auto before = static_cast<double>(count_episodes(unfixed));
  const Baseline baseline(cohort, cluster);
  double share = 0;
  for (const Index feature : fixed) share += baseline.expected_share(feature).value_or(0);
  if (share > 0 && before > 0) {
    const double size = mass_of(unfixed, episodes_of).effective_size();
    const double observed = static_cast<double>(check.observed) * size / before;
    const double controls = baseline.control_size();
    // Half a crash on the unfixed side keeps the estimate finite where every other crash has the fix.
    share = std::min(share, 1 - 0.5 / std::max(controls, before));
    check.expected = before * share / (1 - share);
    check.p = baseline.fleet_share(fixed.front())
                  ? binomial_tail(size, size + observed, 1 - share)
                  : TwoByTwo{size, observed, (1 - share) * controls, share * controls}.fisher_p();
  }
  check.outcome = outcome_of(check);
  return check;
}

}  // namespace

FixCheck check_fix(Calendar& calendar, Index cluster, const Fix& fix, const std::optional<Change>& onset,
                   std::optional<Time> collected_until) {
  const Cohort& cohort = calendar.cohort();
  const std::optional<Period>& watched = calendar.watched();
  if (!fix.since) return check_fix_in(cohort, cluster, fix);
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
        calendar.contrast(cluster, {since, until}, static_cast<double>(check.observed) * scale,
                          {onset ? onset->time : watched->from, since - 1}, static_cast<double>(split - first) * scale);
    check.expected = found.expected / scale;
    check.p = found.p;
  }
  check.outcome = outcome_of(check);
  return check;
}

}  // namespace inquest
