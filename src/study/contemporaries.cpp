#include "study/contemporaries.h"

#include <algorithm>

#include "study/statistics.h"

namespace inquest {

Contemporaries::Contemporaries(const Cohort& cohort, Index cluster, const Period& busy) : cohort_(cohort), busy_(busy) {
  const Cells controls = select(cohort.controls_of(cluster), [](const Cell& cell) { return cell.first != no_time; });
  const CellTest is_alongside = [&](const Cell& cell) { return busy.contains(cell.first); };
  alongside_ = cohort.tally_controls(select(controls, is_alongside));
  at_other_times_ = cohort.tally_controls(select(controls, std::not_fn(is_alongside)));
}

bool Contemporaries::bear_out(const Excess& excess, double size) const {
  constexpr double limit = 0.001;
  const double with = excess.share * size;
  double share = alongside_.share_of(excess.feature);
  double share_otherwise = at_other_times_.share_of(excess.feature);
  double p = 1;
  if (excess.by_fleet) {
    const Denominators& fleet = *cohort_.fleet;
    const auto has_it = [&](const ServicePeriod& stint) {
      return std::ranges::binary_search(cohort_.population.feature_sets[stint.label_set], excess.feature);
    };
    const double hours = fleet.hours_in(busy_, fleet.window);
    if (hours <= 0 || hours >= fleet.hours * (1 - 1e-9)) return true;
    const double hours_with = fleet.hours_in(busy_, fleet.window, has_it);
    share = hours_with / hours;
    share_otherwise = (fleet.hours_in(fleet.window, fleet.window, has_it) - hours_with) / (fleet.hours - hours);
    p = binomial_tail(with, size, share);
  } else {
    const double controls = alongside_.effective_size();
    if (controls < enough_controls / 2) return true;
    p = TwoByTwo{with, size - with, share * controls, (1 - share) * controls}.fisher_p();
  }
  const bool is_steady = share <= share_otherwise + 0.1;
  return is_steady || p <= limit || (excess.share >= 0.8 && share_otherwise <= 0.25);
}

}  // namespace inquest
