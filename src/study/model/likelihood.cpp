#include "study/model/likelihood.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <span>

#include "study/counts/statistics.h"
#include "study/thresholds.h"

namespace inquest {
namespace {

constexpr double ridge = 1 / (thresholds::ridge_deviation * thresholds::ridge_deviation);

/// The factor on a host's odds that best fits its counts and its gamma prior.
double host_rate(std::span<const Likelihood::Count> counts, const Eigen::VectorXd& odds, double shape) {
  double cases = 0;
  double expected = 0;
  for (const auto& count : counts) {
    cases += count.cases;
    expected += (count.cases + count.exposure) * odds[count.pattern];
  }
  // This is the answer for an exact exposure, and is too low otherwise. Newton's method then rises to the root.
  double rate = (cases + shape) / (expected + shape);
  for (int step = 0; step < 60; ++step) {
    double excess = cases + shape - shape * rate;
    double slope = shape;
    for (const auto& count : counts) {
      const double rest = 1 / (1 + odds[count.pattern] * rate);
      const double part = (count.cases + count.exposure) * odds[count.pattern] * rest;
      excess -= part * rate;
      slope += part * rest;
    }
    rate += excess / slope;
    if (excess < 1e-4 * slope * rate) break;
  }
  return rate;
}

}  // namespace

/// Newton's method. The first parameter is the intercept.
struct Likelihood::Solver {
  struct Point {
    Eigen::VectorXd parameters;
    double log_likelihood = 0;
    /// These three include the ridge.
    double objective = 0;
    Eigen::VectorXd gradient;
    Eigen::MatrixXd information;
  };

  const Likelihood& data;
  Eigen::MatrixXd design;

  explicit Solver(const Likelihood& likelihood) : data(likelihood), design(data.patterns_.size(), data.terms_ + 1) {
    for (Eigen::Index row = 0; row < design.rows(); ++row) {
      design(row, 0) = 1;
      for (Eigen::Index term = 1; term < design.cols(); ++term)
        design(row, term) = data.patterns_[row] >> (term - 1) & 1;
    }
  }

  Point at(Eigen::VectorXd parameters, bool with_hosts) const {
    const Eigen::VectorXd log_odds = design * parameters;
    const Eigen::VectorXd odds = log_odds.array().exp();
    // Derivatives are summed by pattern, of which there are few.
    Eigen::VectorXd residuals = Eigen::VectorXd::Zero(design.rows());
    Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(design.rows(), design.rows());
    double sum = 0;
    const auto add = [&](const Count& count, double rate) {
      const double own_odds = odds[count.pattern] * rate;
      const double trials = count.cases + count.exposure;
      const double mean = trials * own_odds / (1 + own_odds);
      sum += count.cases * log_odds[count.pattern] - trials * std::log1p(own_odds);
      residuals[count.pattern] += count.cases - mean;
      weights(count.pattern, count.pattern) += mean / (1 + own_odds);
      return mean / (1 + own_odds);
    };
    for (const Count& count : with_hosts ? data.even_ : data.all_) add(count, 1);

    std::vector<double> variances;
    std::size_t begin = 0;
    for (const auto [end, shape] : std::span(data.hosts_).first(with_hosts ? data.hosts_.size() : 0)) {
      const auto counts = std::span(data.counts_).subspan(begin, end - begin);
      begin = end;
      const double rate = host_rate(counts, odds, shape);
      double cases = 0;
      double curvature = shape * rate;
      variances.clear();
      for (const Count& count : counts) {
        cases += count.cases;
        curvature += variances.emplace_back(add(count, rate));
      }
      sum += (cases + shape) * std::log(rate) + shape * (1 - rate);
      for (std::size_t i = 0; i < counts.size(); ++i) {
        for (std::size_t j = 0; j < counts.size(); ++j)
          weights(counts[i].pattern, counts[j].pattern) -= variances[i] * variances[j] / curvature;
      }
    }

    Point point{std::move(parameters), sum, sum, design.transpose() * residuals, design.transpose() * weights * design};
    for (Eigen::Index term = 1; term < design.cols(); ++term) {
      point.objective -= ridge * point.parameters[term] * point.parameters[term] / 2;
      point.gradient[term] -= ridge * point.parameters[term];
      point.information(term, term) += ridge;
    }
    point.information(0, 0) += 1e-9;
    return point;
  }

  /// `fixed` is a parameter that keeps its starting value.
  Point climb(Eigen::VectorXd start, bool with_hosts, std::optional<Eigen::Index> fixed = std::nullopt) const {
    constexpr double longest_step = 3;
    Point point = at(std::move(start), with_hosts);
    for (int round = 0; round < 100; ++round) {
      Eigen::MatrixXd information = point.information;
      Eigen::VectorXd gradient = point.gradient;
      if (fixed) {
        information.row(*fixed).setZero();
        information.col(*fixed).setZero();
        information(*fixed, *fixed) = 1;
        gradient[*fixed] = 0;
      }
      Eigen::VectorXd step = information.ldlt().solve(gradient);
      if (!(step.dot(gradient) > 1e-4)) break;
      step *= std::min(1.0, longest_step / step.cwiseAbs().maxCoeff());
      Point next = at(point.parameters + step, with_hosts);
      for (int halving = 0; halving < 10 && !(next.objective > point.objective); ++halving)
        next = at(point.parameters + (step /= 2), with_hosts);
      if (!(next.objective > point.objective)) break;
      point = std::move(next);
    }
    return point;
  }
};

Likelihood::Likelihood(std::size_t terms, std::vector<Pattern> patterns)
    : terms_(terms), patterns_(std::move(patterns)) {
  for (std::uint32_t pattern = 0; pattern < patterns_.size(); ++pattern) even_.push_back({pattern});
  all_ = even_;
}

void Likelihood::add_host(const std::vector<Count>& counts, double variance) {
  double trials = 0;
  for (const Count& count : counts) trials += count.cases + count.exposure;
  // A host's rate makes its trials alike, which has no effect if it has only one.
  const double shared = trials > 1 ? variance * (trials - 1) / trials : 0;
  const bool is_even = shared < 1e-3;
  for (const Count& count : counts) {
    for (std::vector<Count>* sums : {&all_, is_even ? &even_ : nullptr}) {
      if (sums == nullptr) continue;
      (*sums)[count.pattern].cases += count.cases;
      (*sums)[count.pattern].exposure += count.exposure;
    }
  }
  if (is_even) return;
  counts_.insert(counts_.end(), counts.begin(), counts.end());
  hosts_.push_back({counts_.size(), 1 / shared});
}

Fit Likelihood::maximise() const {
  const Solver solver(*this);
  Count total{.cases = 1e-9, .exposure = 1e-9};
  for (const Count& count : all_) {
    total.cases += count.cases;
    total.exposure += count.exposure;
  }
  Eigen::VectorXd start = Eigen::VectorXd::Zero(solver.design.cols());
  start[0] = std::log(total.cases / total.exposure);
  // The fit without hosts is quick, and starts the full one near its end.
  Solver::Point best = solver.climb(start, false);
  if (!hosts_.empty()) best = solver.climb(best.parameters, true);

  const Eigen::MatrixXd covariance =
      best.information.ldlt().solve(Eigen::MatrixXd::Identity(start.size(), start.size()));
  Fit fit{.log_likelihood = best.log_likelihood, .intercept = best.parameters[0]};
  for (Eigen::Index term = 1; term < start.size(); ++term) {
    fit.effects.push_back(best.parameters[term]);
    fit.errors.push_back(std::sqrt(std::max(covariance(term, term), 0.0)));
  }
  return fit;
}

Interval Likelihood::interval(const Fit& fit, std::size_t term) const {
  // With a smaller standard error, Wald's bounds are within 3% of the profile's.
  constexpr double small_error = 0.15;
  const double effect = fit.effects[term];
  if (fit.errors[term] < small_error) return ratio_interval(std::exp(effect), fit.errors[term]);

  const Solver solver(*this);
  const auto index = static_cast<Eigen::Index>(term + 1);
  Eigen::VectorXd best(solver.design.cols());
  best[0] = fit.intercept;
  std::ranges::copy(fit.effects, best.begin() + 1);
  const double top = solver.at(best, true).objective;
  // The root of twice the loss is nearly linear in the distance, so the secant method needs few steps.
  const auto bound = [&](double side) {
    Eigen::VectorXd parameters = best;
    double known_distance = 0;
    double known_root = 0;
    double distance = z_95 * fit.errors[term];
    for (int step = 0; step < 12; ++step) {
      parameters[index] = effect + side * distance;
      Solver::Point point = solver.climb(std::move(parameters), true, index);
      parameters = std::move(point.parameters);
      const double root = std::sqrt(std::max(2 * (top - point.objective), 0.0));
      if (std::abs(root - z_95) < 0.01 || root == known_root) break;
      const double next = distance + (z_95 - root) * (distance - known_distance) / (root - known_root);
      known_distance = std::exchange(distance, std::clamp(next, distance / 3, distance * 3));
      known_root = root;
    }
    return std::exp(effect + side * distance);
  };
  return {bound(-1), bound(1)};
}

}  // namespace inquest
