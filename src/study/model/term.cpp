#include "study/model/term.h"

#include <algorithm>

namespace inquest {

Terms with(Terms terms, Term added) {
  terms.push_back(std::move(added));
  return terms;
}

Terms replacing(Terms terms, std::size_t index, Term replacement) {
  terms[index] = std::move(replacement);
  return terms;
}

Terms without(Terms terms, std::size_t index) {
  const Term dropped = terms[index];
  std::erase_if(terms, [&](const Term& term) {
    return term == dropped || (term.kind == Term::Kind::overlap && dropped.kind == Term::Kind::cause &&
                               std::ranges::count(term.conditions, dropped.conditions.front()) > 0);
  });
  return terms;
}

bool holds(const Cohort& cohort, const Condition& condition, Index label_set, Index module_set) {
  const Population& population = cohort.population;
  const auto& set = population.feature_sets[population.features[condition.first].is_code() ? module_set : label_set];
  if (!condition.is_range()) return std::ranges::binary_search(set, condition.first);
  const BuildOrder& order = cohort.builds;
  return std::ranges::any_of(set, [&, series = order.series_of(condition.first)](Index feature) {
    return order.series_of(feature) == series && order.rank_of(feature) >= order.rank_of(condition.first) &&
           order.rank_of(feature) <= order.rank_of(condition.last);
  });
}

bool is_rolling(const Cohort& cohort, const Condition& condition) {
  const BuildSeries* series = cohort.builds.series_of(condition.first);
  return series != nullptr && series->is_rolling;
}

}  // namespace inquest
