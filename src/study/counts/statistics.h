#pragma once

#include <cstdint>

#include "model/finding.h"

namespace inquest {

/// The standard normal quantile of a 95% interval.
constexpr double z_95 = 1.959964;

double log_gamma(double x);

/// A cluster against its controls, with and without a feature. The counts may be fractions.
struct TwoByTwo {
  double with = 0;
  double without = 0;
  double controls_with = 0;
  double controls_without = 0;

  /// With 0.5 added to each cell.
  double odds_ratio() const;
  /// Fisher's exact test that the cluster has more of the feature, on the rounded counts.
  double fisher_p() const;
  double log_likelihood_ratio() const;
  /// The square of the usual z score: a cheap way to skip tables that are far from significant.
  double chi_squared() const;
  /// Woolf's standard error of the odds ratio's logarithm.
  double log_odds_error() const;
};

/// P(X >= k) for X ~ Binomial(n, p), on the rounded counts.
double binomial_tail(double k, double n, double p);
/// The log-likelihood ratio of k in n under its own share, against the share p.
double binomial_fit(double k, double n, double p);
/// Wilson's interval for a share of n.
Interval share_interval(double share, double n);
Interval ratio_interval(double ratio, double log_error);

/// P(X >= k) for X ~ BetaBinomial(n, alpha, beta). To save time, any value above `limit` may be given as 1.
double beta_binomial_tail(std::uint64_t k, std::uint64_t n, double alpha, double beta, double limit = 1);
/// The one-sided p-value of a gain in log-likelihood from one parameter, a log rate ratio of size `effect`.
double p_of_gain(double gain, double effect);

}  // namespace inquest
