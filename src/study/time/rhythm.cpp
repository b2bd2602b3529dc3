#include "study/time/rhythm.h"

#include <algorithm>
#include <array>
#include <vector>

#include "study/counts/period.h"
#include "study/counts/statistics.h"

namespace inquest {
namespace {

/// 1970 began on a Thursday.
constexpr Time first_monday = 4 * one_day;

struct Cycle {
  Time period;
  Time bin;
  /// In bins.
  std::array<std::size_t, 5> widths;
};

/// Longest first, because a crash that occurs every Monday at 08:00 would also pass the daily test.
constexpr std::array cycles = {Cycle{one_week, one_hour, {1, 2, 4, 12, 24}},
                               Cycle{one_day, 10 * one_minute, {1, 3, 6, 12, 18}},
                               Cycle{one_hour, one_minute, {1, 2, 3, 5, 10}}};

Time phase_of(Time time, Time period) {
  return ((time - first_monday) % period + period) % period;
}

std::optional<Rhythm> test_cycle(std::span<const Time> times, const Cycle& cycle, double limit) {
  // Times that were rounded to the hour or the day would look perfectly periodic.
  if (std::ranges::all_of(times, [&](Time time) { return time % cycle.period == 0; })) return std::nullopt;

  // Each hour, day or week counts as one observation, so that a single burst does not look periodic.
  const auto bins = static_cast<std::size_t>(cycle.period / cycle.bin);
  std::vector<double> weights(bins);
  double turns = 0;
  for (auto first = times.begin(); first != times.end(); ++turns) {
    const auto last = std::lower_bound(first, times.end(), *first - phase_of(*first, cycle.period) + cycle.period);
    const double weight = 1 / static_cast<double>(last - first);
    for (; first != last; ++first) weights[phase_of(*first, cycle.period) / cycle.bin] += weight;
  }
  if (turns < 3) return std::nullopt;

  Rhythm best{.period = cycle.period, .total = times.size()};
  double best_fit = 0;
  double best_weight = 0;
  for (std::size_t start = 0; start < bins; ++start) {
    double weight = 0;
    std::size_t summed = 0;
    for (const std::size_t width : cycle.widths) {
      for (; summed < width; ++summed) weight += weights[(start + summed) % bins];
      if (weight < turns / 2 || weights[start] == 0) continue;
      const double fit =
          binomial_fit(std::min(weight, turns), turns, static_cast<double>(width) / static_cast<double>(bins));
      if (fit <= best_fit) continue;
      best_fit = fit;
      best_weight = weight;
      best.start = static_cast<Time>(start) * cycle.bin;
      best.width = static_cast<Time>(width) * cycle.bin;
    }
  }
  if (best_fit == 0) return std::nullopt;
  const auto tests = static_cast<double>(cycles.size() * bins * cycle.widths.size());
  best.p_adjusted =
      tests * binomial_tail(best_weight, turns, static_cast<double>(best.width) / static_cast<double>(cycle.period));
  best.episodes =
      std::ranges::count_if(times, [&](Time time) { return phase_of(time - best.start, cycle.period) < best.width; });
  return best.p_adjusted <= limit && best.episodes * 2 >= best.total ? std::optional(best) : std::nullopt;
}

}  // namespace

std::optional<Rhythm> find_rhythm(std::span<const Time> times, double limit) {
  for (const Cycle& cycle : cycles) {
    if (const auto rhythm = test_cycle(times, cycle, limit)) return rhythm;
  }
  return std::nullopt;
}

}  // namespace inquest
