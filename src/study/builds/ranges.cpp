#include "study/builds/ranges.h"

#include <algorithm>
#include <cmath>

#include "study/thresholds.h"

namespace inquest {
namespace {

Sums sum_of(std::span<const Sums> builds, const RankRange& range) {
  Sums sum;
  for (Index rank = range.first; rank <= range.last; ++rank) sum += builds[rank];
  return sum;
}

/// The best range within `bounds` if the odds inside and outside it are known: Kadane's maximum subarray.
RankRange best_at(std::span<const Sums> builds, const RankRange& bounds, double inside, double outside) {
  const double cost = std::log1p(inside) - std::log1p(outside);
  const double reward = std::log(inside / outside) - cost;
  RankRange best{bounds.first, bounds.first};
  double best_sum = 0;
  double sum = 0;
  for (Index rank = bounds.first, start = rank; rank <= bounds.last; ++rank) {
    if (sum <= 0) {
      sum = 0;
      start = rank;
    }
    sum += builds[rank].cases * reward - builds[rank].exposure * cost;
    if (sum > best_sum) {
      best_sum = sum;
      best = {start, rank};
    }
  }
  return best;
}

}  // namespace

double gain_of(const Sums& part, const Sums& total) {
  const Sums rest{std::max(total.cases - part.cases, 0.0), std::max(total.exposure - part.exposure, 0.0)};
  if (part.cases * rest.exposure <= rest.cases * part.exposure) return 0;
  const auto fit = [](const Sums& sums) {
    if (sums.cases <= 0 || sums.exposure <= 0) return 0.0;
    return -sums.cases * std::log1p(sums.exposure / sums.cases) -
           sums.exposure * std::log1p(sums.cases / sums.exposure);
  };
  return fit(part) + fit(rest) - fit(total);
}

std::optional<RankRange> likeliest_range(std::span<const Sums> builds, const Sums& total) {
  std::optional<RankRange> seen;
  for (Index rank = 0; rank < builds.size(); ++rank) {
    if (builds[rank].cases > 0) seen = {seen ? seen->first : rank, rank};
  }
  if (!seen) return std::nullopt;
  RankRange best = *seen;
  double best_gain = gain_of(sum_of(builds, best), total);
  // The range and the two rates are improved in turn, from a weak, a strong and a very strong contrast.
  const double odds = total.cases / total.exposure;
  for (const double contrast : {1.3, 4.0, 30.0}) {
    double inside = odds * contrast;
    double outside = odds / std::min(contrast, 4.0);
    for (double reached = 0;;) {
      const RankRange range = best_at(builds, *seen, inside, outside);
      const Sums part = sum_of(builds, range);
      const double gain = gain_of(part, total);
      if (gain <= reached) break;
      reached = gain;
      if (gain > best_gain + 1e-9) std::tie(best, best_gain) = std::pair(range, gain);
      inside = part.cases / (part.exposure + 0.5);
      outside = (std::max(total.cases - part.cases, 0.0) + 0.1) / (std::max(total.exposure - part.exposure, 0.0) + 0.5);
      if (inside <= outside) break;
    }
  }
  return best_gain > 0 ? std::optional(best) : std::nullopt;
}

RankRange widest_plausible(std::span<const Sums> builds, const Sums& total, const RankRange& range) {
  const Sums own = sum_of(builds, range);
  const double least = gain_of(own, total) - thresholds::range_margin;
  RankRange widest = range;
  Sums wider = own;
  for (Index rank = range.first; rank-- > 0;) {
    wider += builds[rank];
    if (gain_of(wider, total) >= least) widest.first = rank;
  }
  wider = own;
  for (Index rank = range.last + 1; rank < builds.size(); ++rank) {
    wider += builds[rank];
    if (gain_of(wider, total) >= least) widest.last = rank;
  }
  return widest;
}

}  // namespace inquest
