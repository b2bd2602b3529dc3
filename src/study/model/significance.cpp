#include "study/model/significance.h"

#include <algorithm>
#include <cmath>

#include "study/counts/statistics.h"

namespace inquest {
namespace {

/// Half of each limit goes to the features that cover every episode, and half to all features.
constexpr double kinds_of_test = 2;

bool covers_all(const Sums& sums, double cases) {
  return sums.cases >= cases * (1 - 1e-9);
}

/// Few features could cover every episode by chance and be as significant, so such a feature needs a far smaller
/// correction (after Tarone). This is the sum of their chances, relative to its own.
double tests_for_covering_all(RateModel& model, const Terms& simpler, const Term& added, double gain) {
  const std::vector<double> odds = model.odds(simpler);
  double exposure = 0;
  for (std::size_t i = 0; i < odds.size(); ++i) {
    const Table::Row& row = model.table.rows[i];
    model.cohort.tallier().add(row.label_set, row.module_set, 0, row.exposure * odds[i]);
    exposure += row.exposure;
  }
  const FeatureCounts expected = model.cohort.tallier().take();
  const double least = 0.5 / (exposure + 1);
  const double own = std::clamp(expected.share_of(added.conditions.front().first), least, 1 - least);
  const double witnesses = gain / -std::log(own);
  const double unseen = std::max(0.0, model.cohort.testable_features() - static_cast<double>(expected.features.size()));
  double tests = unseen * std::pow(least / own, witnesses);
  for (const FeatureCounts::Count& count : expected.features) {
    const double share = std::max(count.weight / expected.total, least);
    if (share <= own * (1 + 1e-9)) tests += std::pow(share / own, witnesses);
  }
  return std::max(tests, 1.0);
}

}  // namespace

double tests_for(const Cohort& cohort, const Term& term, std::span<const Term> earlier) {
  const auto label_of = [&](const Term& one) -> std::string_view {
    if (one.kind != Term::Kind::cause || one.conditions.size() != 1) return {};
    const Feature& feature = cohort.population.features[one.conditions.front().first];
    return feature.kind == Feature::Kind::label && !is_build(feature) ? feature.name : std::string_view();
  };
  if (const std::string_view label = label_of(term);
      !label.empty() && std::ranges::count(earlier, label, label_of) > 0) {
    const auto values = std::ranges::count(cohort.population.features, label, &Feature::name);
    return std::clamp(static_cast<double>(values - 1), 1.0, cohort.testable_features());
  }
  double tests = 1;
  for (const Condition& condition : term.conditions)
    tests *= cohort.testable_features() * multiplicity(cohort, condition);
  return std::max(1.0, tests / static_cast<double>(term.conditions.size()));
}

bool could_pass(const Score& score, double cases, double tests, double limit) {
  const double of_any = std::log(kinds_of_test * tests / limit) - thresholds::screen_margin;
  return score.gain >= (covers_all(score.sums, cases) ? std::min(of_any, -std::log(limit)) : of_any);
}

double p_adjusted(RateModel& model, const Terms& simpler, const Terms& fuller, std::size_t index, const Term& added,
                  double limit) {
  const double gain = model.log_likelihood(fuller) - model.log_likelihood(simpler);
  double p = kinds_of_test * p_of_gain(gain, model.fit(fuller).effects[index]) *
             tests_for(model.cohort, added, std::span(fuller).first(index));
  const double least = kinds_of_test * std::exp(-gain);
  if (p > limit && least <= limit && added.conditions.size() == 1 && !added.conditions.front().is_range() &&
      covers_all(model.cover(added).sums, model.whole().sums.cases))
    p = std::min(p, least * tests_for_covering_all(model, simpler, added, gain));
  return std::min(p, 1.0);
}

double p_adjusted(RateModel& model, const Terms& terms, std::size_t index, double limit) {
  return p_adjusted(model, without(terms, index), terms, index, terms[index], limit);
}

bool holds_against_time(RateModel& model, const Term& term, double gain) {
  const Cohort& cohort = model.cohort;
  const Condition& range = term.conditions.front();
  if (model.table.basis != Basis::other_crashes || !is_rolling(cohort, range)) return true;
  const std::optional<Period>& first = cohort.builds.life_of(range.first);
  const std::optional<Period>& last = cohort.builds.life_of(range.last);
  if (!first || !last || !cohort.watched || cohort.watched->length() <= 0) return true;

  // The range's time is its life, times its share of the other crashes in that life.
  const Period life = covering(*first, *last);
  const RateModel::Column& holding = model.column({.conditions = {range}});
  Sums inside;
  Sums all;
  for (std::size_t i = 0; i < holding.size(); ++i) {
    const Table::Row& row = model.table.rows[i];
    const Sums sums{row.cases, life.contains(row.time) ? row.exposure : 0};
    all += sums;
    if (holding[i] != 0) inside += sums;
  }
  const double share =
      overlap(life, *cohort.watched).length() / cohort.watched->length() * (inside.exposure + 1) / (all.exposure + 1);
  return inside.cases * (1 - share) >= thresholds::min_ratio * (all.cases - inside.cases) * share &&
         binomial_fit(inside.cases, all.cases, share) >= std::min(gain / 2, thresholds::min_time_gain);
}

}  // namespace inquest
