#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "study/cohort.h"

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
class Calendar {
 public:
  explicit Calendar(const Cohort& cohort);

  const Cohort& cohort() const { return cohort_; }
  /// The time in which crashes were being collected.
  const std::optional<Period>& watched() const { return watched_; }
  Contrast contrast(Index cluster, const Period& quiet, double in_quiet, const Period& busy, double in_busy);

 private:
  /// The cumulative weight of some controls over time.
  class Clock {
   public:
    Clock(const Cohort& cohort, const Cells& cells);
    double weight_in(const Period& period) const;

   private:
    std::vector<Time> times_;
    std::vector<double> sums_;
  };

  const Cohort& cohort_;
  std::optional<Period> watched_;
  std::map<const Stratum*, Clock> clocks_;
};

}  // namespace inquest
