#pragma once

#include <map>
#include <span>
#include <vector>

#include "study/exposure/controls.h"

namespace inquest {

/// The sorted start times of the episodes that have a time.
std::vector<Time> episode_times(std::span<const Cell> cells);

/// The factor by which to discount episodes that come in bursts, which are not independent: the number of hours
/// with an episode, divided by the number that a steady rate would give.
double independence(std::span<const Time> times);

/// Episodes in a quiet period against those in a busy one.
struct Contrast {
  double expected = 0;
  double p = 1;
};

/// Compares crash rates between periods. A change must be significant both per hour and relative to other crashes,
/// so that neither a growing fleet nor the end of another cluster looks like a change.
class RateContrast {
 public:
  /// The controls must not change while this is in use.
  explicit RateContrast(const Controls& all);

  const Controls& controls;
  const Cohort& cohort;

  Contrast between(Index cluster, const Period& quiet, double in_quiet, const Period& busy, double in_busy);
  /// The cells that begin an episode of these programs, in order of time.
  const Cells& in_order_of_time(const std::vector<Index>& programs) { return history(programs).cells; }

 private:
  struct History {
    Cells cells;
    std::vector<Time> times;
    /// The control weight of the cells before each.
    std::vector<double> sums;

    double weight_in(const Period& period) const;
  };

  /// From `time` on, the fleet gains `rate` hours each second.
  struct Step {
    Time time = 0;
    double hours_before = 0;
    double rate = 0;
  };

  const History& history(const std::vector<Index>& programs);
  double hours_until(Time time) const;

  std::map<std::vector<Index>, History> histories_;
  std::vector<Step> steps_;
};

}  // namespace inquest
