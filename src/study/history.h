#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/finding.h"
#include "study/cohort.h"

namespace inquest {

/// Places clusters in time. A change must show against the calendar and against other crashes, so that neither a fleet
/// that grew nor a neighbour that ended makes one.
class Historian {
 public:
  /// `until` is a time up to which the user says that crashes were collected.
  Historian(const Cohort& cohort, std::optional<Time> until);

  /// Sets its onset, end and rhythm.
  void place_in_time(Index cluster, ClusterStudy& entry);
  /// `onset` is the cluster's, if it has one.
  FixCheck check_fix(Index cluster, const Fix& fix, const std::optional<Change>& onset);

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

  /// Episodes in a quiet period against those in a busy one.
  struct Contrast {
    double expected = 0;
    double p = 1;
  };

  Contrast contrast(Index cluster, const Period& quiet, double in_quiet, const Period& busy, double in_busy);
  std::optional<Change> test_edge(Index cluster, const std::vector<Time>& times, const Period& busy, bool is_onset,
                                  Time least_quiet);
  FixCheck check_fix_in(Index cluster, const Fix& fix) const;

  const Cohort& cohort_;
  /// The time in which crashes were being collected.
  std::optional<Period> watched_;
  std::optional<Time> until_;
  std::map<const Stratum*, Clock> clocks_;
};

}  // namespace inquest
