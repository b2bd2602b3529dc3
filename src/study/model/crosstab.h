#pragma once

#include <functional>
#include <span>
#include <vector>

#include "study/builds/ranges.h"
#include "study/exposure/baseline.h"
#include "study/model/term.h"

namespace inquest {

using FeatureTest = std::function<bool(Index feature)>;

/// The features that are tried as a cluster's causes.
struct Trials {
  /// Sorted. It has each feature that the cluster has on enough hosts, and every build of `series`.
  std::vector<Index> features;
  /// Whether each may be a cause alone, rather than only in a range.
  std::vector<bool> stands_alone;
  std::vector<const BuildSeries*> series;

  Trials(const Cohort& cohort, const FeatureCounts& cases, const FeatureTest& is_allowed);

  std::size_t slot_of(Index feature) const;
};

/// What a condition would add to a model, by a quick estimate that ignores how uneven hosts are.
struct Score {
  /// In log-likelihood.
  double gain = 0;
  /// Mantel and Haenszel's estimate of the rate ratio. It is 1 if the model's terms already decide the condition.
  double ratio = 1;
  /// Where the condition holds.
  Sums sums;
};

struct Candidate : Score {
  Condition condition;
  /// The gain, less what it costs to have chosen among many ranges.
  double merit = 0;
};

/// Episodes and exposure by feature, in each of the strata that a model's terms make.
class Crosstab {
 public:
  struct Stratum {
    Sums total;
    /// One for each of the trials' features.
    std::vector<Sums> by_feature;
    /// Whether it lies in a range of rolling builds that is already a term. A bug gets one range, not nested ones.
    bool is_in_range = false;
  };

  Crosstab(const Cohort& cohort, const Trials& trials, std::vector<Stratum> strata);
  /// One stratum: the whole cluster against its whole reference.
  Crosstab(const Baseline& baseline, const Trials& trials, const ComparedExposure& reference);

  double cases() const;
  Score score(Index feature) const;
  /// Each feature, and the best range of each series, that seems to raise the rate. The greatest merit is first.
  const std::vector<Candidate>& candidates() const;
  /// One for each build of a series. Exposure is weighted by each stratum's rate.
  std::vector<Sums> by_build(const BuildSeries& series, Sums& total) const;

 private:
  Score score(std::span<const Index> features, bool outside_ranges) const;
  void add_range(const BuildSeries& series) const;

  const Cohort& cohort_;
  const Trials& trials_;
  std::vector<Stratum> strata_;
  mutable std::optional<std::vector<Candidate>> candidates_;
};

/// The score of a condition with these sums in strata with these totals.
Score score_of(std::span<const Sums> with, std::span<const Sums> totals);
/// How many times as many conditions of this kind there are as single features.
double multiplicity(const Cohort& cohort, const Condition& condition);

}  // namespace inquest
