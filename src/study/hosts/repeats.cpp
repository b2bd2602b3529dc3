#include "study/hosts/repeats.h"

#include <algorithm>
#include <set>

#include "study/counts/statistics.h"

namespace inquest {

std::vector<RepeatHost> find_repeat_hosts(const Cohort& cohort, const std::vector<HostCount>& counts, double hosts,
                                          const std::vector<OutlierHost>& outliers, const Dispersion& common) {
  struct Tested {
    double p = 1;
    RepeatHost host;
  };
  std::set<Index> outlying;
  for (const OutlierHost& outlier : outliers) outlying.insert(outlier.host);
  std::vector<Tested> tested;
  for (const HostCount& count : counts) {
    // One more unit of exposure keeps the ratio finite for a host that has no other crash.
    const double ratio = count.episodes / std::max((count.exposure + 1) * count.odds, 1e-12);
    const bool is_outlier = outlying.contains(count.host);
    if (count.episodes < thresholds::min_episodes || (ratio < thresholds::min_repeat_ratio && !is_outlier)) continue;
    const double p = is_outlier ? 0 : binomial_tail(count.episodes, count.episodes + count.exposure, count.share());
    tested.push_back({p, {cohort.population.hosts[count.host], static_cast<std::uint64_t>(count.episodes), ratio}});
  }
  std::ranges::stable_sort(tested, {}, &Tested::p);

  // Simes' test says whether there is any such host. Benjamini and Hochberg's procedure then says which.
  bool is_any = false;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < tested.size(); ++i) {
    const double q = tested[i].p * hosts / static_cast<double>(i + 1);
    const bool is_usual_repeat = common.repeats > 0 && tested[i].p <= thresholds::repeat_limit;
    is_any = is_any || is_usual_repeat || q <= thresholds::significance / cohort.studied_count();
    if (is_usual_repeat || q <= thresholds::significance) kept = i + 1;
  }
  std::vector<RepeatHost> repeating;
  for (std::size_t i = 0; is_any && i < kept; ++i) repeating.push_back(std::move(tested[i].host));
  std::ranges::stable_sort(repeating, std::greater(), &RepeatHost::rate_ratio);
  return repeating;
}

}  // namespace inquest
