#pragma once

#include <map>
#include <vector>

#include "study/hosts/dispersion.h"
#include "study/model/crosstab.h"
#include "study/model/likelihood.h"
#include "study/model/table.h"

namespace inquest {

/// Fits any set of terms to one table, and remembers each result.
class RateModel {
 public:
  /// For each row, whether a term holds.
  using Column = std::vector<std::uint8_t>;

  /// What the rows in which a term holds add up to.
  struct Cover {
    Sums sums;
    std::uint64_t episodes = 0;
    std::uint64_t control_episodes = 0;
    /// Those with an episode.
    std::uint64_t hosts = 0;
  };

  /// `is_allowed` chooses the features that `crosstab` scores.
  RateModel(const Cohort& cases, Table rows, const Dispersion& of_hosts, const FeatureTest& is_allowed);
  RateModel(const RateModel&) = delete;
  RateModel& operator=(const RateModel&) = delete;
  ~RateModel() = default;

  const Cohort& cohort;
  const Table table;
  const Dispersion dispersion;
  const Trials trials;

  const Column& column(const Term& term);
  Cover cover(const Term& term);
  /// The cover of every row.
  Cover whole() { return cover({}); }

  const Fit& fit(const Terms& terms);
  double log_likelihood(const Terms& terms) { return fit(terms).log_likelihood; }
  double ratio(const Terms& terms, std::size_t index);
  Interval interval(const Terms& terms, std::size_t index);
  /// For each row, the episodes that are expected for each unit of its exposure.
  std::vector<double> odds(const Terms& terms);
  /// Each host's unweighted episodes, beside what the fit expects.
  std::vector<HostCount> by_host(const Terms& terms);

  const Crosstab& crosstab(const Terms& terms);
  /// A quick estimate of what one more term would add.
  Score score(const Terms& terms, const Term& added);

 private:
  /// The distinct combinations of terms, and each row's index into them.
  struct Strata {
    std::vector<Likelihood::Pattern> patterns;
    std::vector<std::uint32_t> of_row;
  };

  Strata strata(const Terms& terms);
  Likelihood likelihood(const Terms& terms);

  std::map<Term, Column> columns_;
  std::map<Terms, Fit> fits_;
  std::map<Terms, Crosstab> crosstabs_;
};

}  // namespace inquest
