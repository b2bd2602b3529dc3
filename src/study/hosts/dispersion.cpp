#include "study/hosts/dispersion.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "study/counts/statistics.h"

namespace inquest {
namespace {

/// The values that are tried. Finer steps would be lost in the error of the estimate.
constexpr std::array variances = {0.0, 0.03, 0.06, 0.12, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8,
                                  1.0, 1.3,  1.6,  2.0,  2.5, 3.2, 4.0, 6.0, 10.0, 20.0};
constexpr std::array repeat_rates = {0.0, 0.05, 0.15, 0.4, 1.0, 3.0, 10.0, 30.0, 100.0};
/// Two kinds of cluster that would spoil a common estimate: on a few hosts, and on a part of the fleet.
constexpr std::array odd_kinds = {Dispersion{.repeats = 30}, Dispersion{.variance = 5}};

/// Given a host's episodes and controls together, its episodes are beta-binomial. Against an exact exposure, that is
/// the negative binomial distribution. Terms that do not depend on the dispersion are left out.
double log_likelihood(const std::vector<HostCount>& counts, const Dispersion& dispersion) {
  constexpr double exact_exposure = 1e4;
  double sum = 0;
  for (const HostCount& host : counts) {
    const double trials = host.episodes + host.exposure;
    if (trials <= 1 || host.odds <= 0) continue;
    const double mean = host.mean();
    const double a = Dispersion{dispersion.variance / (1 + host.odds), dispersion.repeats}.shape(mean);
    const double b = a / host.odds;
    const double rising = host.episodes > 0 ? log_gamma(a + host.episodes) - log_gamma(a) : 0;
    const double rest =
        host.exposure > exact_exposure * (1 + host.episodes)
            ? -host.episodes * std::log(a + mean) - a * std::log1p(mean / a)
            : log_gamma(b + host.exposure) - log_gamma(b) + log_gamma(a + b) - log_gamma(a + b + trials);
    sum += host.copies * (rising + rest);
  }
  return sum;
}

using Objective = std::function<double(const Dispersion&)>;

struct Estimate {
  Dispersion dispersion;
  double value = 0;
};

/// Moves one parameter along its steps, no lower than `floor`, for as long as the objective rises.
Estimate climb(const Objective& objective, Estimate best, double Dispersion::* parameter, std::span<const double> steps,
               double floor) {
  for (const int direction : {1, -1}) {
    for (std::ptrdiff_t next = std::ranges::lower_bound(steps, best.dispersion.*parameter) - steps.begin() + direction;
         next >= 0 && next < std::ssize(steps) && steps[next] >= floor; next += direction) {
      Dispersion moved = best.dispersion;
      moved.*parameter = steps[next];
      const double value = objective(moved);
      if (value <= best.value) break;
      best = {moved, value};
    }
  }
  return best;
}

/// Uneven rates and repeats can look alike. Repeats are taken only if they fit clearly better.
Estimate maximise(const Objective& objective, const Dispersion& start, const Dispersion& floor, double repeats_gain) {
  const auto move_variance = [&](const Estimate& from) {
    return climb(objective, from, &Dispersion::variance, variances, floor.variance);
  };
  const auto move_repeats = [&](const Estimate& from) {
    return climb(objective, from, &Dispersion::repeats, repeat_rates, floor.repeats);
  };
  const Estimate first{start, objective(start)};
  const Estimate uneven = move_variance(first);
  const Estimate repeating = move_repeats(first);
  if (repeating.dispersion == start) return uneven;
  const Estimate both = move_repeats(move_variance(repeating));
  return both.value > uneven.value + repeats_gain ? both : uneven;
}

/// Adds the hosts with no episode, in classes of about equal exposure.
void add_quiet_hosts(const ComparedExposure& reference, std::vector<HostCount>& counts) {
  const Exposure& exposure = *reference.exposure;
  std::vector<Exposure::HostClass> classes = exposure.host_classes();
  for (const HostCount& count : counts) {
    const double weight = exposure.weight_of_host(count.host);
    if (weight <= 0) continue;
    classes[exposure.class_of(weight)].hosts -= 1;
    classes[exposure.class_of(weight)].weight -= weight;
  }
  const double odds = counts.front().odds;
  for (const auto& [hosts, weight] : classes) {
    if (hosts > 0)
      counts.push_back({.exposure = weight / hosts / reference.total * reference.size, .odds = odds, .copies = hosts});
  }
}

/// The counts of some of the clusters, evenly spaced in order of size.
std::vector<std::vector<HostCount>> sample_clusters(const Controls& controls, Basis basis) {
  const Cohort& cohort = controls.cohort;
  std::vector<Index> clusters;
  std::size_t hosts = 0;
  for (Index cluster = 0; cluster < cohort.cluster_count(); ++cluster) {
    const Cluster& size = cohort.population.clusters[cluster];
    if (!cohort.is_studied(cluster) || controls.scale(cluster) == 0 || size.hosts == 0) continue;
    clusters.push_back(cluster);
    hosts += size.hosts + size.cases_without_host;
  }
  const std::size_t stride = std::min(hosts / thresholds::hosts_for_dispersion + 1, clusters.size() / 4 + 1);
  std::vector<std::vector<HostCount>> sample;
  for (std::size_t i = stride / 2; i < clusters.size(); i += stride) {
    const Baseline baseline(controls, clusters[i]);
    if (basis == Basis::fleet ? !baseline.hours() : baseline.crashes().size < thresholds::enough_controls) continue;
    const ComparedExposure& reference = basis == Basis::fleet ? *baseline.hours() : baseline.crashes();
    add_quiet_hosts(reference, sample.emplace_back(count_by_host(baseline, reference)));
  }
  return sample;
}

}  // namespace

double Dispersion::shape(double mean) const {
  constexpr double poisson_shape = 1000;
  return 1 / std::max(variance + repeats / std::max(mean, 1e-12), 1 / poisson_shape);
}

double Dispersion::independent(std::uint64_t episodes, double mean) const {
  if (repeats == 0) return static_cast<double>(episodes);
  // The expected number of tables in a Chinese restaurant process, which is how such a count is compounded.
  const double concentration = std::max(mean, 1e-12) / repeats;
  double sum = 0;
  for (std::uint64_t i = 0; i < episodes; ++i) sum += concentration / (concentration + static_cast<double>(i));
  return sum;
}

std::vector<HostCount> count_by_host(const Baseline& baseline, const ComparedExposure& reference) {
  const double odds = static_cast<double>(count_episodes(baseline.cells)) / reference.size;
  std::vector<HostCount> counts;
  for (auto cell = baseline.cells.begin(); cell != baseline.cells.end();) {
    HostCount count{.host = (*cell)->host, .odds = odds};
    double own = 0;
    for (; cell != baseline.cells.end() && (*cell)->host == count.host; ++cell) {
      count.episodes += (*cell)->episodes;
      own += baseline.controls.weight(**cell);
    }
    count.exposure = reference.on_host(count.host, own);
    counts.push_back(count);
  }
  return counts;
}

Dispersion common_dispersion(const Controls& controls, Basis basis) {
  const std::vector<std::vector<HostCount>> sample = sample_clusters(controls, basis);
  std::vector<double> as_odd;
  as_odd.reserve(sample.size());
  for (const auto& counts : sample) {
    as_odd.push_back(std::log(thresholds::odd_clusters) +
                     std::max(log_likelihood(counts, odd_kinds[0]), log_likelihood(counts, odd_kinds[1])));
  }
  const Objective posterior = [&](const Dispersion& dispersion) {
    constexpr double offset = 0.1;
    const double distance = std::log((dispersion.variance + offset) / (thresholds::usual_variance + offset));
    double sum = -distance * distance / 2;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      const double as_usual = log_likelihood(sample[i], dispersion);
      sum += std::max(as_usual, as_odd[i]) + std::log1p(std::exp(-std::abs(as_usual - as_odd[i])));
    }
    return sum;
  };
  return maximise(posterior, {.variance = thresholds::usual_variance}, {}, thresholds::min_repeats_gain).dispersion;
}

Dispersion own_dispersion(const std::vector<HostCount>& counts, const Dispersion& common, Repeats repeats) {
  // The likelihood is slow, so it is skipped unless hosts have more pairs of episodes than expected.
  double pairs = 0;
  double expected = 0;
  for (const HostCount& host : counts) {
    const double trials = host.episodes + host.exposure;
    pairs += host.episodes * (host.episodes - 1) / 2;
    expected += std::max(0.0, trials * (trials - 1)) * host.share() * host.share() * (1 + common.variance) / 2;
  }
  if (pairs <= expected + std::sqrt(expected)) return common;
  const Objective objective = [&](const Dispersion& dispersion) { return log_likelihood(counts, dispersion); };
  const Estimate own = repeats == Repeats::estimated ? maximise(objective, common, common, thresholds::tie_margin)
                                                     : climb(objective, {common, objective(common)},
                                                             &Dispersion::variance, variances, common.variance);
  return own.value > objective(common) + thresholds::min_own_dispersion_gain ? own.dispersion : common;
}

}  // namespace inquest
