#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "study/cohort.h"

namespace inquest {

/// When each episode that has a time began, in order.
std::vector<Time> episode_times(std::span<const Cell> cells);

/// Episodes that come in bursts are fewer witnesses: the hours that have any, over what a steady rate would fill.
double independence(std::span<const Time> times);

/// Episodes in a quiet period against those in a busy one.
struct Contrast {
  double expected = 0;
  double p = 1;
};

/// Compares periods. A change must show against the clock and against other crashes, so that neither a fleet that grew
/// nor a neighbour that ended makes one.
class Calendar {
 public:
  explicit Calendar(const Cohort& cohort);

  const Cohort& cohort() const { return cohort_; }
  /// The time in which crashes were being collected.
  const std::optional<Period>& watched() const { return watched_; }
  Contrast contrast(Index cluster, const Period& quiet, double in_quiet, const Period& busy, double in_busy);

 private:
  /// The weight of some controls, summed along time.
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
