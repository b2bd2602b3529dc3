#pragma once

#include "study/model/rate_model.h"

namespace inquest {

/// Significance levels for a p-value that is corrected for the number of features.
struct Limits {
  double first = 0;
  double later = 0;
};

/// Bonferroni's factor for a term: the number of features, or more for a range or a pair. If one of the `earlier`
/// terms has shown that a label matters, its other values are corrected only for each other.
double tests_for(const Cohort& cohort, const Term& term, std::span<const Term> earlier = {});

/// Whether a term with this quick score is worth a fit. `cases` is the weight of all episodes.
bool could_pass(const Score& score, double cases, double tests, double limit);

/// The corrected p-value of `condition` as the step from `simpler` to `fuller`, whose term `index` holds it.
/// A p-value that is within `limit` anyway is not refined.
double p_adjusted(RateModel& model, const Terms& simpler, const Terms& fuller, std::size_t index, const Term& added,
                  double limit);
/// The same for one of the terms against all the others.
double p_adjusted(RateModel& model, const Terms& terms, std::size_t index, double limit);

/// Other crashes come and go with builds too, so a range that stands out against them must also do so against time.
bool holds_against_time(RateModel& model, const Term& term, double gain);

}  // namespace inquest
