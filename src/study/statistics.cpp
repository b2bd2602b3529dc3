#include "study/statistics.h"

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

namespace inquest {
namespace {

double log_gamma(double x) {
  return boost::math::lgamma(x, boost::math::policies::make_policy(boost::math::policies::promote_double<false>()));
}

double log_beta(double a, double b) {
  return log_gamma(a) + log_gamma(b) - log_gamma(a + b);
}

double log_choose(double n, double k) {
  return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1);
}

/// Sums the probabilities of `first` to `last`, given the first one's logarithm and the ratio of each to the next.
/// Working in logarithms keeps the far tails of large tables, which the ranking of findings needs.
template <typename Ratio>
double sum_tail(double log_term, std::uint64_t first, std::uint64_t last, const Ratio& ratio) {
  double sum = 0;
  for (std::uint64_t k = first; k <= last; ++k) {
    const double term = std::exp(log_term);
    sum += term;
    const double step = k < last ? ratio(static_cast<double>(k)) : 0;
    if (step < 1 && term <= sum * 1e-17) break;
    log_term += std::log(step);
  }
  return std::min(sum, 1.0);
}

double x_log_share(double x, double total) {
  return x > 0 ? x * std::log(x / total) : 0;
}

}  // namespace

double TwoByTwo::odds_ratio() const {
  return (with + 0.5) * (controls_without + 0.5) / ((without + 0.5) * (controls_with + 0.5));
}

double TwoByTwo::fisher_p() const {
  const auto whole = [](double count) { return std::max(0.0, std::round(count)); };
  const double a = whole(with);
  const double cases = a + whole(without);
  const double exposed = a + whole(controls_with);
  const double total = cases + whole(controls_with) + whole(controls_without);
  const double log_first = log_choose(exposed, a) + log_choose(total - exposed, cases - a) - log_choose(total, cases);
  return sum_tail(
      log_first, static_cast<std::uint64_t>(a), static_cast<std::uint64_t>(std::min(cases, exposed)),
      [&](double k) { return (exposed - k) * (cases - k) / ((k + 1) * (total - exposed - cases + k + 1)); });
}

double TwoByTwo::log_likelihood_ratio() const {
  const auto fit = [](double yes, double no) { return x_log_share(yes, yes + no) + x_log_share(no, yes + no); };
  return fit(with, without) + fit(controls_with, controls_without) -
         fit(with + controls_with, without + controls_without);
}

double beta_binomial_tail(std::uint64_t k, std::uint64_t n, double alpha, double beta) {
  if (k > n) return 0;
  const auto hits = static_cast<double>(k);
  const auto trials = static_cast<double>(n);
  const double log_first =
      log_choose(trials, hits) + log_beta(hits + alpha, trials - hits + beta) - log_beta(alpha, beta);
  return sum_tail(log_first, k, n,
                  [&](double x) { return (trials - x) * (x + alpha) / ((x + 1) * (trials - x - 1 + beta)); });
}

}  // namespace inquest
