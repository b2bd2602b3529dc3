#include "study/denominators.h"

#include <algorithm>

namespace inquest {

Period ServicePeriod::span(const Period& whole) const {
  return {from.value_or(whole.from), until.value_or(whole.until)};
}

Time ServicePeriod::distance_to(Time time) const {
  if (time == no_time) return 0;
  if (from && time < *from) return *from - time;
  return until && time >= *until ? time - *until + 1 : 0;
}

Shares Denominators::shares_among(const Population& population,
                                  const std::function<bool(const std::vector<Index>&)>& wanted) const {
  Shares among;
  // Hosts on which a key is blank are left out of that key's total, because they could have any value.
  std::unordered_map<std::string_view, double> by_key;
  for (const ServicePeriod& stint : stints) {
    const auto& labels = population.feature_sets[stint.label_set];
    if (stint.hours <= 0 || !wanted(labels)) continue;
    for (const Index label : labels) {
      by_key[population.features[label].name] += stint.hours;
      if (shares.contains(label)) among[label] += stint.hours;
    }
  }
  for (auto& [label, share] : among) share /= by_key[population.features[label].name];
  return among;
}

double Denominators::hours_in(const Period& part, const Period& whole,
                              const std::function<bool(const ServicePeriod&)>& wanted) const {
  double sum = 0;
  for (const ServicePeriod& stint : stints) {
    const Period span = overlap(stint.span(whole), whole);
    if (span.length() > 0 && (!wanted || wanted(stint)))
      sum += stint.hours * overlap(span, part).length() / span.length();
  }
  return sum;
}

}  // namespace inquest
