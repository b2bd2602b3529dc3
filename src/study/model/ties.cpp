#include "study/model/ties.h"

#include <algorithm>
#include <cmath>

#include "study/counts/statistics.h"

namespace inquest {

std::vector<Condition> find_ties(RateModel& model, const Terms& terms, std::size_t index, std::size_t condition) {
  const Cohort& cohort = model.cohort;
  const Term& term = terms[index];
  const Condition own = term.conditions[condition];
  const Terms simpler = term.conditions.size() == 1
                            ? without(terms, index)
                            : replacing(terms, index, {.conditions = {term.conditions[1 - condition]}});
  const double gain = model.log_likelihood(terms) - model.log_likelihood(simpler);
  // Where the condition itself adds little, anything would tie with it.
  const double least = std::max(gain - thresholds::tie_margin, thresholds::min_half_gain);
  const BuildSeries* series = cohort.builds.series_of(own.first);

  std::vector<Condition> ties;
  std::size_t misses = 0;
  for (const Candidate& candidate : model.crosstab(simpler).candidates()) {
    const Condition other = candidate.condition;
    const bool is_used =
        std::ranges::any_of(terms, [&](const Term& t) { return std::ranges::count(t.conditions, other) > 0; });
    if (is_used || (series != nullptr && cohort.builds.series_of(other.first) == series)) continue;
    // A quick score can be somewhat below the exact one.
    if (candidate.gain < 0.7 * least - thresholds::tie_margin) continue;
    Term replacement = term;
    replacement.conditions[condition] = other;
    const Terms changed = replacing(terms, index, replacement);
    const bool is_same = model.column(replacement) == model.column(term);
    if (is_same || (model.log_likelihood(changed) - model.log_likelihood(simpler) >= least &&
                    model.ratio(changed, index) >= thresholds::min_entry_ratio)) {
      ties.push_back(other);
    } else if (++misses == thresholds::max_fits) {
      break;
    }
  }
  return ties;
}

Terms prefer_among_ties(RateModel& model, Terms terms, const std::string& suspect_module) {
  const Cohort& cohort = model.cohort;
  const auto rank = [&](const Condition& condition) {
    const Feature& feature = cohort.population.features[condition.first];
    const bool is_suspect = feature.is_code() && !suspect_module.empty() &&
                            (feature.value == suspect_module || feature.value.starts_with(suspect_module + "@"));
    return std::tuple(!is_suspect, feature.is_code() || !is_rolling(cohort, condition), feature.kind);
  };
  for (std::size_t index = 0; index < terms.size(); ++index) {
    if (terms[index].kind != Term::Kind::cause) continue;
    for (std::size_t condition = 0; condition < terms[index].conditions.size(); ++condition) {
      const Condition own = terms[index].conditions[condition];
      Condition best = own;
      for (const Condition& tie : find_ties(model, terms, index, condition)) {
        if (rank(tie) < rank(best) && (condition == 0 || !tie.is_range())) best = tie;
      }
      for (Term& term : terms) std::ranges::replace(term.conditions, own, best);
    }
    std::vector<Condition>& both = terms[index].conditions;
    if (both.size() == 2 && !both[0].is_range() && !is_rolling(cohort, both[0]))
      std::ranges::stable_sort(both, {}, rank);
  }
  return terms;
}

std::vector<std::vector<Index>> find_explained(RateModel& model, const Terms& terms) {
  std::vector<std::vector<Index>> explained(terms.size());
  for (const Candidate& raw : model.crosstab({}).candidates()) {
    const Index feature = raw.condition.first;
    const double p = p_of_gain(raw.gain, std::log(raw.ratio)) * model.cohort.testable_features();
    if (raw.condition.is_range() || is_rolling(model.cohort, raw.condition) || p > thresholds::significance ||
        model.crosstab(terms).score(feature).ratio > thresholds::near_one)
      continue;
    // It goes to the term without which it would stand out most.
    std::optional<std::size_t> best;
    double best_gain = 0;
    for (std::size_t index = 0; index < terms.size(); ++index) {
      if (terms[index].kind != Term::Kind::cause && terms[index].kind != Term::Kind::host) continue;
      const Score score = model.crosstab(without(terms, index)).score(feature);
      if (score.gain > best_gain) std::tie(best, best_gain) = std::pair(index, score.gain);
    }
    if (best) explained[*best].push_back(feature);
  }
  return explained;
}

}  // namespace inquest
