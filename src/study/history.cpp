#include "study/history.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "study/baseline.h"
#include "study/coincidence.h"
#include "study/rhythm.h"
#include "study/statistics.h"
#include "study/successors.h"

namespace inquest {
namespace {

constexpr Time hour = 3600;
constexpr Time day = 24 * hour;
/// The busy side's rate must be this many times the quiet side's.
constexpr double least_ratio = 5;

std::vector<Time> episode_times(std::span<const Cell> cells) {
  std::vector<Time> times;
  for (const Cell& cell : cells) {
    if (cell.episodes > 0 && cell.first != no_time) times.push_back(cell.first);
  }
  std::sort(times.begin(), times.end());
  return times;
}

/// The run of episodes, from `first` to `last`, that is best fitted by a higher rate than those around it.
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

/// Episodes that come in bursts are fewer witnesses: the hours that have any, over what a steady rate would fill.
double independence(std::span<const Time> times) {
  double filled = 1;
  for (std::size_t i = 1; i < times.size(); ++i) filled += times[i] / hour != times[i - 1] / hour ? 1 : 0;
  const Time span = times.back() / hour - times.front() / hour + 1;
  const auto hours = static_cast<double>(span);
  return std::min(1.0, filled / (hours * -std::expm1(-static_cast<double>(times.size()) / hours)));
}

double edge_limit(const Cohort& cohort) {
  return std::min(0.01, 0.1 / cohort.studied_count());
}

FixOutcome outcome_of(const FixCheck& check) {
  if (check.observed == 0) return check.p <= significance ? FixOutcome::held : FixOutcome::too_early;
  const bool fell = check.p <= significance && static_cast<double>(check.observed) * 2 < check.expected;
  return fell ? FixOutcome::reduced : FixOutcome::failed;
}

}  // namespace

Historian::Clock::Clock(const Cohort& cohort, const Cells& cells) {
  std::vector<std::pair<Time, double>> ticks;
  for (const Cell* cell : cells) {
    const double weight = cohort.control_weight(*cell);
    if (cell->first != no_time && weight > 0) ticks.emplace_back(cell->first, weight);
  }
  std::sort(ticks.begin(), ticks.end());
  sums_.push_back(0);
  for (const auto& [time, weight] : ticks) {
    times_.push_back(time);
    sums_.push_back(sums_.back() + weight);
  }
}

double Historian::Clock::weight_in(const Period& period) const {
  return sums_[std::ranges::upper_bound(times_, period.until) - times_.begin()] -
         sums_[std::ranges::lower_bound(times_, period.from) - times_.begin()];
}

Historian::Historian(const Cohort& cohort, std::optional<Time> until)
    : cohort_(cohort), watched_(period_of(cohort.population)), until_(until) {
  if (watched_ && cohort.fleet != nullptr && cohort.fleet->period) {
    const Period& dated = *cohort.fleet->period;
    watched_ = {std::min(watched_->from, dated.from), std::max(watched_->until, dated.until)};
  }
}

Historian::Contrast Historian::contrast(Index cluster, const Period& quiet, double in_quiet, const Period& busy,
                                        double in_busy) {
  double ratio = quiet.length() / (busy.length() + episode_gap);
  if (const Denominators* fleet = cohort_.fleet) {
    const Period whole{std::min(quiet.from, watched_.value_or(quiet).from) - hour,
                       std::max(quiet.until, watched_.value_or(quiet).until) + hour};
    const double busy_hours = fleet->hours_in({busy.from, busy.until + episode_gap}, whole);
    if (busy_hours > 0) ratio = std::min(ratio, fleet->hours_in(quiet, whole) / busy_hours);
  }
  Contrast result{in_busy * ratio, binomial_tail(in_busy, in_busy + in_quiet, 1 / (1 + ratio))};
  const Clock own(cohort_, pointers_to(cohort_.cells_of(cluster)));
  for (const Stratum* stratum : {&cohort_.stratum_of(cluster), &cohort_.everything()}) {
    const Clock& clock = clocks_.try_emplace(stratum, cohort_, stratum->sample).first->second;
    const double others_quiet = std::max(0.0, clock.weight_in(quiet) - own.weight_in(quiet));
    const double others_busy = std::max(0.0, clock.weight_in(busy) - own.weight_in(busy));
    if (others_quiet + others_busy < enough_controls / 2) continue;
    result.expected = std::min(result.expected, in_busy * others_quiet / std::max(others_busy, 1e-3));
    result.p = std::max(result.p, TwoByTwo{in_busy, in_quiet, others_busy, others_quiet}.fisher_p());
    break;
  }
  return result;
}

std::optional<Change> Historian::test_edge(Index cluster, const std::vector<Time>& times, const Period& busy,
                                           bool is_onset, Time least_quiet) {
  const Period watched = watched_.value_or(Period{});
  const auto first = std::ranges::lower_bound(times, busy.from);
  const auto last = std::ranges::upper_bound(times, busy.until);
  const Period quiet = is_onset ? Period{watched.from, busy.from - 1} : Period{busy.until + 1, watched.until};
  const auto in_busy = static_cast<double>(last - first);
  const auto observed = static_cast<std::size_t>(is_onset ? first - times.begin() : times.end() - last);
  const auto in_quiet = static_cast<double>(observed);
  if (quiet.until - quiet.from < least_quiet || in_quiet * least_ratio * busy.length() > in_busy * quiet.length())
    return std::nullopt;

  const double scale = independence({first, last});
  const Contrast found = contrast(cluster, quiet, in_quiet * scale, busy, in_busy * scale);
  // Any episode could have been the edge. The chances are shared out so that a clean edge pays least.
  const double tests = std::min((in_quiet + 1) * (in_quiet + 2), 2 * static_cast<double>(times.size()));
  Change change{.observed = observed, .expected = found.expected / scale, .p_adjusted = found.p * tests};
  if (change.p_adjusted > edge_limit(cohort_) || in_quiet * least_ratio > change.expected) return std::nullopt;

  // The wait from the change to the nearest episode is exponential: this takes its median and its 95th percentile.
  const double wait = busy.length() / std::max(1.0, in_busy * scale - 1);
  const auto beyond = [&](double waits) {
    const auto seconds = static_cast<Time>(waits * wait);
    return is_onset ? std::max(watched.from, busy.from - seconds) : std::min(watched.until, busy.until + seconds);
  };
  change.time = beyond(std::numbers::ln2);
  // An episode at the edge may belong to the quiet side, if that side has any.
  const Time inner = observed == 0 ? 0 : static_cast<Time>(wait);
  change.earliest = is_onset ? beyond(3) : busy.until - inner;
  change.latest = is_onset ? busy.from + inner : beyond(3);
  find_what_changed(cohort_, cluster, busy, is_onset, change);
  return change;
}

void Historian::place_in_time(Index cluster, ClusterStudy& entry) {
  const std::vector<Time> times = episode_times(cohort_.cells_of(cluster));
  // Times that all lie close together are likelier to be those of a copy than of the crashes.
  if (times.size() < 3 || !watched_ || watched_->length() < 2 * hour) return;
  entry.rhythm = find_rhythm(times, significance / cohort_.studied_count());
  const Time least_quiet =
      std::max(std::min(day, (watched_->until - watched_->from) / 5), entry.rhythm ? 2 * entry.rhythm->period : 0);
  const Busy run = find_busy_run(times, *watched_);
  if (run.fit == 0) return;
  const Period busy{times[run.first], times[run.last]};
  entry.onset = test_edge(cluster, times, busy, true, least_quiet);
  entry.end = test_edge(cluster, times, busy, false, least_quiet);
  // An edge that stands alone must hold for all the time on its busy side, and not only for a stretch picked to suit.
  if (entry.onset && !entry.end) {
    entry.onset = test_edge(cluster, times, {busy.from, watched_->until}, true, least_quiet);
  } else if (entry.end && !entry.onset) {
    entry.end = test_edge(cluster, times, {watched_->from, busy.until}, false, least_quiet);
  } else if (entry.onset && entry.end &&
             std::min(entry.onset->p_adjusted, entry.end->p_adjusted) * static_cast<double>(times.size()) >
                 edge_limit(cohort_)) {
    // Two edges could have been anywhere, so they must do better.
    entry.onset = entry.end = std::nullopt;
  }
}

FixCheck Historian::check_fix(Index cluster, const Fix& fix, const std::optional<Change>& onset) {
  if (!fix.since) return check_fix_in(cluster, fix);
  const Time since = *fix.since;
  const std::vector<Time> times = episode_times(cohort_.cells_of(cluster));
  const auto first = std::ranges::lower_bound(times, onset ? onset->time : no_time);
  const auto split = std::ranges::lower_bound(times, since);
  FixCheck check{.fix = fix, .observed = static_cast<std::uint64_t>(times.end() - split)};
  // A loop that began before the fix and went on after it counts against it.
  if (check.observed == 0 && cohort_.population.clusters[cluster].last_seen >= since) check.observed = 1;
  const Time until = watched_ ? std::max(watched_->until, until_.value_or(no_time)) : no_time;
  if (watched_ && first < split && until > since) {
    const double scale = independence({first, split});
    const Contrast found =
        contrast(cluster, {since, until}, static_cast<double>(check.observed) * scale,
                 {onset ? onset->time : watched_->from, since - 1}, static_cast<double>(split - first) * scale);
    check.expected = found.expected / scale;
    check.p = found.p;
  }
  check.outcome = outcome_of(check);
  return check;
}

FixCheck Historian::check_fix_in(Index cluster, const Fix& fix) const {
  FixCheck check{.fix = fix};
  const std::vector<Index> fixed = fix.in ? with_successors(cohort_.population, *fix.in) : std::vector<Index>();
  const Cells cases = pointers_to(cohort_.cells_of(cluster));
  const Cells unfixed = select(cases, [&](const Cell& cell) {
    return std::ranges::none_of(fixed, [&](Index feature) { return has_feature(cohort_.population, cell, feature); });
  });
  check.observed = count_episodes(cases) - count_episodes(unfixed);
  const auto before = static_cast<double>(count_episodes(unfixed));
  const Baseline baseline(cohort_, cluster);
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

}  // namespace inquest
