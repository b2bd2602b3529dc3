#pragma once

#include <cstdint>

namespace inquest {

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
};

/// P(X >= k) for X ~ BetaBinomial(n, alpha, beta).
double beta_binomial_tail(std::uint64_t k, std::uint64_t n, double alpha, double beta);

}  // namespace inquest
