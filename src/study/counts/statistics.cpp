#include "study/counts/statistics.h"

#include <algorithm>
#include <cmath>

namespace inquest {
namespace {

double log_beta(double a, double b) {
  return log_gamma(a) + log_gamma(b) - log_gamma(a + b);
}

double log_choose(double n, double k) {
  return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1);
}

/// Sums the probabilities of `first` to `last`, given the first one's logarithm and the ratio of each to the next.
/// Working in logarithms keeps the far tails of large tables, which the ranking of findings needs.
template <typename Ratio>
double sum_tail(double log_term, std::uint64_t first, std::uint64_t last, const Ratio& ratio, double limit = 1) {
  double sum = 0;
  for (std::uint64_t k = first; k <= last; ++k) {
    const double term = std::exp(log_term);
    sum += term;
    if (sum > limit) return 1;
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

double log_gamma(double x) {
  // Unlike std::lgamma, this is safe in the server's threads.
  int sign = 0;
  return lgamma_r(x, &sign);
}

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

double TwoByTwo::chi_squared() const {
  const double cases = with + without;
  const double controls = controls_with + controls_without;
  const double cross = with * controls_without - without * controls_with;
  const double margins = cases * controls * (with + controls_with) * (without + controls_without);
  return margins > 0 ? (cases + controls) * cross * cross / margins : 0;
}

double TwoByTwo::log_odds_error() const {
  return std::sqrt(1 / (with + 0.5) + 1 / (without + 0.5) + 1 / (controls_with + 0.5) + 1 / (controls_without + 0.5));
}

double binomial_tail(double k, double n, double p) {
  const double hits = std::round(k);
  const double trials = hits + std::max(0.0, std::round(n - k));
  if (hits <= 0 || p >= 1) return 1;
  if (p <= 0) return 0;
  const double log_first = log_choose(trials, hits) + hits * std::log(p) + (trials - hits) * std::log1p(-p);
  return sum_tail(log_first, static_cast<std::uint64_t>(hits), static_cast<std::uint64_t>(trials),
                  [&](double x) { return (trials - x) * p / ((x + 1) * (1 - p)); });
}

double binomial_fit(double k, double n, double p) {
  constexpr double least = 1e-12;
  return x_log_share(k, n * std::max(p, least)) + x_log_share(n - k, n * std::max(1 - p, least));
}

Interval share_interval(double share, double n) {
  if (n <= 0) return {0, 1};
  const double spread = z_95 * z_95 / n;
  const double middle = share + spread / 2;
  const double half = std::sqrt(spread * (share * (1 - share) + spread / 4));
  return {std::clamp((middle - half) / (1 + spread), 0.0, share),
          std::clamp((middle + half) / (1 + spread), share, 1.0)};
}

Interval ratio_interval(double ratio, double log_error) {
  return {ratio * std::exp(-z_95 * log_error), ratio * std::exp(z_95 * log_error)};
}

double beta_binomial_tail(std::uint64_t k, std::uint64_t n, double alpha, double beta, double limit) {
  if (k > n) return 0;
  const auto hits = static_cast<double>(k);
  const auto trials = static_cast<double>(n);
  const double log_first =
      log_choose(trials, hits) + log_beta(hits + alpha, trials - hits + beta) - log_beta(alpha, beta);
  return sum_tail(
      log_first, k, n, [&](double x) { return (trials - x) * (x + alpha) / ((x + 1) * (trials - x - 1 + beta)); },
      limit);
}

double p_of_gain(double gain, double effect) {
  if (gain <= 0) return 1;
  // The normal tail of the signed root, with the usual correction for a count that moves in whole steps. Chernoff's
  // bound caps it, and is exact when a feature covers every episode.
  const double lattice = std::abs(effect) > 1e-9 ? std::abs(effect) / -std::expm1(-std::abs(effect)) : 1;
  return std::min(std::erfc(std::sqrt(gain)) / 2 * lattice, std::exp(-gain));
}

}  // namespace inquest
