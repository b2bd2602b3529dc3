#include "study/pairs.h"

#include <algorithm>
#include <cmath>

#include "study/statistics.h"

namespace inquest {

std::optional<Excess> find_rare_pair(const Cohort& cohort, Index cluster, const Baseline& baseline,
                                     const FeatureCounts& cases, double limit) {
  constexpr double common = 0.6;
  constexpr std::size_t max_tried = 4;
  // A pair that is in every case must be among the first host's features. That host therefore only selects the
  // candidate pairs, and is subtracted from the sample size.
  const double size = cases.effective_size() - 1;
  if (size < min_hosts || baseline.control_size() < enough_controls) return std::nullopt;
  std::vector<std::pair<double, Index>> in_all;
  double on_a_case = 0;
  for (const FeatureCounts::Count& count : cases.features) {
    const double share = baseline.control_share(count.feature);
    if (share > common) continue;
    on_a_case += count.weight / cases.total;
    if (count.weight >= cases.total * (1 - 1e-9)) in_all.emplace_back(share, count.feature);
  }
  if (in_all.size() < 2) return std::nullopt;
  std::sort(in_all.begin(), in_all.end());
  in_all.resize(std::min(in_all.size(), max_tried));
  const double tests = std::max(cohort.testable_features(), on_a_case * (on_a_case - 1) / 2);

  std::optional<Excess> best;
  for (auto first = in_all.begin(); first + 1 < in_all.end(); ++first) {
    // Filtering the controls is slow. Skip it unless the pair would be significant at half its independent frequency.
    if (std::pow(first->first * (first + 1)->first / 2, size) * tests > limit) break;
    const auto weigh = [&](const Cell& cell) { return cell.cluster == cluster ? 0 : cohort.control_weight(cell); };
    const Cells within = select(cohort.stratum_of(cluster).sample, has_all(cohort.population, {first->second}));
    const double total = std::max(mass_of(within, weigh).total, 1e-9);
    for (auto second = first + 1; second != in_all.end(); ++second) {
      const double share =
          first->first * mass_of(select(within, has_all(cohort.population, {second->second})), weigh).total / total;
      const TwoByTwo table{size, 0, share * baseline.control_size(), (1 - share) * baseline.control_size()};
      const double p = table.fisher_p() * tests;
      if (p <= limit && share * 2 <= first->first && (!best || p < best->p_adjusted))
        best = {.feature = first->second,
                .p_adjusted = p,
                .fit = table.log_likelihood_ratio(),
                .share = 1,
                .partner = second->second};
    }
  }
  return best;
}

}  // namespace inquest
