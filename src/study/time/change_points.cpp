#include "study/time/change_points.h"

#include <algorithm>
#include <numbers>

#include "study/counts/statistics.h"
#include "study/time/rhythm.h"
#include "study/time/what_changed.h"

namespace inquest {
namespace {

/// The run of episodes, from `first` to `last`, that best fits a raised rate. Its two ends are the change points.
struct Busy {
  std::size_t first = 0;
  std::size_t last = 0;
  double fit = 0;
};

Busy find_busy_run(const std::vector<Time>& times, const Period& watched) {
  const auto all = static_cast<double>(times.size());
  Busy best{0, times.size() - 1};
  const auto consider = [&](Busy& known, std::size_t first, std::size_t last, const Period& period) {
    const auto inside = static_cast<double>(last - first + 1);
    const double share = std::min(1.0, (period.length() + episode_gap) / watched.length());
    if (inside * 2 < all || inside * (1 - share) < 2 * (all - inside) * share) return;
    if (const double fit = binomial_fit(inside, all, share); fit > known.fit) known = {first, last, fit};
  };
  // Each end is moved in turn, starting once from either side.
  for (const bool onset_first : {true, false}) {
    Busy run{0, times.size() - 1};
    for (int step = 0; step < 3; ++step) {
      const Busy from = run;
      if ((step % 2 == 0) == onset_first) {
        for (std::size_t i = 0; i <= from.last; ++i) consider(run, i, from.last, {times[i], times[from.last]});
      } else {
        for (std::size_t i = from.first; i < times.size(); ++i)
          consider(run, from.first, i, {times[from.first], times[i]});
      }
    }
    if (run.fit > best.fit) best = run;
  }
  return best;
}

double edge_limit(const Cohort& cohort) {
  return std::min(thresholds::change_limit, thresholds::change_limit_in_all / cohort.studied_count());
}

std::optional<Change> test_edge(RateContrast& rates, Index cluster, const std::vector<Time>& times, const Period& busy,
                                bool is_onset, Time min_quiet) {
  const Cohort& cohort = rates.cohort;
  const Period watched = cohort.watched.value_or(Period{});
  const auto first = std::ranges::lower_bound(times, busy.from);
  const auto last = std::ranges::upper_bound(times, busy.until);
  const Period quiet = is_onset ? Period{watched.from, busy.from - 1} : Period{busy.until + 1, watched.until};
  const auto in_busy = static_cast<double>(last - first);
  const auto observed = static_cast<std::size_t>(is_onset ? first - times.begin() : times.end() - last);
  const auto in_quiet = static_cast<double>(observed);
  if (quiet.until - quiet.from < min_quiet ||
      in_quiet * thresholds::min_change_ratio * busy.length() > in_busy * quiet.length())
    return std::nullopt;

  const double scale = independence({first, last});
  const Contrast found = rates.between(cluster, quiet, in_quiet * scale, busy, in_busy * scale);
  // A weighted Bonferroni correction, because any episode could have been the change point. A candidate with k episodes
  // on its quiet side gets 1 / ((k + 1)(k + 2)) of the significance level; these weights sum to 1. The factor is capped
  // at twice the number of episodes.
  const double tests = std::min((in_quiet + 1) * (in_quiet + 2), 2 * static_cast<double>(times.size()));
  Change change{.observed = observed, .expected = found.expected / scale, .p_adjusted = found.p * tests};
  if (change.p_adjusted > edge_limit(cohort) || in_quiet * thresholds::min_change_ratio > change.expected)
    return std::nullopt;

  // The wait from the change to the nearest episode is exponential: this takes its median and its 95th percentile.
  const double wait = busy.length() / std::max(1.0, in_busy * scale - 1);
  const auto beyond = [&](double waits) {
    const auto seconds = static_cast<Time>(waits * wait);
    return is_onset ? std::max(watched.from, busy.from - seconds) : std::min(watched.until, busy.until + seconds);
  };
  change.time = beyond(std::numbers::ln2);
  // The episode at the change point may belong to the quiet side, if that side has any episodes.
  const Time inner = observed == 0 ? 0 : static_cast<Time>(wait);
  change.earliest = is_onset ? beyond(3) : busy.until - inner;
  change.latest = is_onset ? busy.from + inner : beyond(3);
  find_what_changed(rates, cluster, busy, is_onset, change);
  return change;
}

}  // namespace

void place_in_time(RateContrast& rates, Index cluster, ClusterStudy& entry) {
  const Cohort& cohort = rates.cohort;
  const std::optional<Period>& watched = cohort.watched;
  const std::vector<Time> times = episode_times(cohort.cells_of(cluster));
  // If all the times are close together, they are probably the times at which the files were copied.
  if (times.size() < thresholds::min_episodes || !watched || watched->length() < 2 * one_hour) return;
  entry.rhythm = find_rhythm(times, thresholds::significance / cohort.studied_count());
  const Time min_quiet =
      std::max(std::min(one_day, (watched->until - watched->from) / 5), entry.rhythm ? 2 * entry.rhythm->period : 0);
  const Busy run = find_busy_run(times, *watched);
  if (run.fit == 0) return;
  const Period busy{times[run.first], times[run.last]};
  entry.onset = test_edge(rates, cluster, times, busy, true, min_quiet);
  entry.end = test_edge(rates, cluster, times, busy, false, min_quiet);
  // A single change point must hold for all the time on its busy side, not only for the best-fitting stretch.
  if (entry.onset && !entry.end) {
    entry.onset = test_edge(rates, cluster, times, {busy.from, watched->until}, true, min_quiet);
  } else if (entry.end && !entry.onset) {
    entry.end = test_edge(rates, cluster, times, {watched->from, busy.until}, false, min_quiet);
  } else if (entry.onset && entry.end &&
             std::min(entry.onset->p_adjusted, entry.end->p_adjusted) * static_cast<double>(times.size()) >
                 edge_limit(cohort)) {
    // Two change points have many more possible positions, so they need stronger evidence.
    entry.onset = entry.end = std::nullopt;
  }
}

}  // namespace inquest
