#include "study/calendar.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "study/baseline.h"
#include "study/statistics.h"

namespace inquest {

std::vector<Time> episode_times(std::span<const Cell> cells) {
  std::vector<Time> times;
  for (const Cell& cell : cells) {
    if (cell.episodes > 0 && cell.first != no_time) times.push_back(cell.first);
  }
  std::sort(times.begin(), times.end());
  return times;
}

double independence(std::span<const Time> times) {
  double filled = 1;
  for (std::size_t i = 1; i < times.size(); ++i) filled += times[i] / one_hour != times[i - 1] / one_hour ? 1 : 0;
  const Time span = times.back() / one_hour - times.front() / one_hour + 1;
  const auto hours = static_cast<double>(span);
  return std::min(1.0, filled / (hours * -std::expm1(-static_cast<double>(times.size()) / hours)));
}

Calendar::Clock::Clock(const Cohort& cohort, const Cells& cells) {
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

double Calendar::Clock::weight_in(const Period& period) const {
  return sums_[std::ranges::upper_bound(times_, period.until) - times_.begin()] -
         sums_[std::ranges::lower_bound(times_, period.from) - times_.begin()];
}

Calendar::Calendar(const Cohort& cohort) : cohort_(cohort), watched_(period_of(cohort.population)) {
  if (watched_ && cohort.fleet != nullptr && cohort.fleet->period)
    watched_ = covering(*watched_, *cohort.fleet->period);
}

Contrast Calendar::contrast(Index cluster, const Period& quiet, double in_quiet, const Period& busy, double in_busy) {
  double ratio = quiet.length() / (busy.length() + episode_gap);
  if (const Denominators* fleet = cohort_.fleet) {
    const Period whole{std::min(quiet.from, watched_.value_or(quiet).from) - one_hour,
                       std::max(quiet.until, watched_.value_or(quiet).until) + one_hour};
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

}  // namespace inquest
