#include "study/time/rate_contrast.h"

#include <algorithm>
#include <cmath>

#include "study/counts/statistics.h"

namespace inquest {

std::vector<Time> episode_times(std::span<const Cell> cells) {
  std::vector<Time> times;
  for (const Cell& cell : cells) {
    if (cell.episodes > 0 && cell.first != no_time) times.push_back(cell.first);
  }
  std::ranges::sort(times);
  return times;
}

double independence(std::span<const Time> times) {
  double filled = 1;
  for (std::size_t i = 1; i < times.size(); ++i) filled += times[i] / one_hour != times[i - 1] / one_hour ? 1 : 0;
  const Time span = times.back() / one_hour - times.front() / one_hour + 1;
  const auto hours = static_cast<double>(span);
  return std::min(1.0, filled / (hours * -std::expm1(-static_cast<double>(times.size()) / hours)));
}

RateContrast::RateContrast(const Controls& all) : controls(all), cohort(all.cohort) {
  if (cohort.fleet == nullptr) return;
  // A row without dates is spread evenly over the window.
  const Period& window = cohort.fleet->window;
  for (const ServicePeriod& period : cohort.fleet->periods) {
    const Period span = overlap(period.span(window), window);
    if (span.length() <= 0) continue;
    steps_.push_back({.time = span.from, .rate = period.hours / span.length()});
    steps_.push_back({.time = span.until, .rate = -period.hours / span.length()});
  }
  std::ranges::stable_sort(steps_, {}, &Step::time);
  for (std::size_t i = 1; i < steps_.size(); ++i) {
    const Step& previous = steps_[i - 1];
    steps_[i].hours_before =
        previous.hours_before + previous.rate * static_cast<double>(steps_[i].time - previous.time);
    steps_[i].rate += previous.rate;
  }
}

double RateContrast::hours_until(Time time) const {
  auto step = std::ranges::upper_bound(steps_, time, {}, &Step::time);
  if (step == steps_.begin()) return 0;
  // A period can reach past the window, up to the end of collection. The fleet is taken to go on as it was on average.
  if (step == steps_.end()) {
    const Step& last = steps_.back();
    return last.hours_before * static_cast<double>(time - steps_.front().time) /
           static_cast<double>(last.time - steps_.front().time);
  }
  --step;
  return step->hours_before + step->rate * static_cast<double>(time - step->time);
}

const RateContrast::History& RateContrast::history(const std::vector<Index>& programs) {
  if (const auto known = histories_.find(programs); known != histories_.end()) return known->second;
  // Clusters can span very many different sets of programs, so only the latest such set is kept.
  if (programs.size() > 1) std::erase_if(histories_, [](const auto& entry) { return entry.first.size() > 1; });
  std::vector<std::pair<Time, const Cell*>> timed;
  for (const auto& [program, cells] : cohort.by_program()) {
    if (!programs.empty() && !std::ranges::binary_search(programs, program)) continue;
    for (const Cell* cell : cells) {
      if (cell->first != no_time) timed.emplace_back(cell->first, cell);
    }
  }
  std::ranges::sort(timed);
  History& made = histories_[programs];
  made.sums.push_back(0);
  for (const auto& [time, cell] : timed) {
    made.cells.push_back(cell);
    made.times.push_back(time);
    made.sums.push_back(made.sums.back() + controls.control_weight(*cell));
  }
  return made;
}

double RateContrast::History::weight_in(const Period& period) const {
  return sums[std::ranges::upper_bound(times, period.until) - times.begin()] -
         sums[std::ranges::lower_bound(times, period.from) - times.begin()];
}

Contrast RateContrast::between(Index cluster, const Period& quiet, double in_quiet, const Period& busy,
                               double in_busy) {
  double ratio = quiet.length() / (busy.length() + episode_gap);
  if (const double busy_hours = hours_until(busy.until + episode_gap) - hours_until(busy.from); busy_hours > 0)
    ratio = std::clamp((hours_until(quiet.until) - hours_until(quiet.from)) / busy_hours, 0.0, ratio);
  Contrast result{in_busy * ratio, binomial_tail(in_busy, in_busy + in_quiet, 1 / (1 + ratio))};

  double own_quiet = 0;
  double own_busy = 0;
  for (const Cell& cell : cohort.cells_of(cluster)) {
    if (cell.first == no_time) continue;
    own_quiet += quiet.contains(cell.first) ? controls.control_weight(cell) : 0;
    own_busy += busy.contains(cell.first) ? controls.control_weight(cell) : 0;
  }
  for (const std::vector<Index>& programs : {cohort.programs_of(cluster), std::vector<Index>()}) {
    const double others_quiet = std::max(0.0, history(programs).weight_in(quiet) - own_quiet);
    const double others_busy = std::max(0.0, history(programs).weight_in(busy) - own_busy);
    if (others_quiet + others_busy < thresholds::enough_controls / 2) continue;
    result.expected = std::min(result.expected, in_busy * others_quiet / std::max(others_busy, 1e-3));
    result.p = std::max(result.p, TwoByTwo{in_busy, in_quiet, others_busy, others_quiet}.fisher_p());
    break;
  }
  return result;
}

}  // namespace inquest
