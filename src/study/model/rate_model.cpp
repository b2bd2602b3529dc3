#include "study/model/rate_model.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace inquest {
namespace {

FeatureCounts count_cases(const Cohort& cohort, const Table& table) {
  for (const Table::Row& row : table.rows) cohort.tallier().add(row.label_set, row.module_set, row.host, row.cases);
  return cohort.tallier().take();
}

/// Copies the counts of the tried features into one side of their sums.
void spread(const FeatureCounts& counts, const Trials& trials, double Sums::* side, Crosstab::Stratum& stratum) {
  stratum.total.*side = counts.total;
  auto count = counts.features.begin();
  for (std::size_t slot = 0; slot < trials.features.size(); ++slot) {
    while (count != counts.features.end() && count->feature < trials.features[slot]) ++count;
    if (count != counts.features.end() && count->feature == trials.features[slot])
      stratum.by_feature[slot].*side = count->weight;
  }
}

}  // namespace

RateModel::RateModel(const Cohort& cases, Table rows, const Dispersion& of_hosts, const FeatureTest& is_allowed)
    : cohort(cases),
      table(std::move(rows)),
      dispersion(of_hosts),
      trials(cases, count_cases(cases, table), is_allowed) {}

const RateModel::Column& RateModel::column(const Term& term) {
  if (const auto known = columns_.find(term); known != columns_.end()) return known->second;
  Column made(table.rows.size(), 1);
  if (term.conditions.size() > 1) {
    for (const Condition& condition : term.conditions)
      std::ranges::transform(made, column({.conditions = {condition}}), made.begin(), std::bit_and());
  } else if (term.kind == Term::Kind::host) {
    std::ranges::transform(table.rows, made.begin(), [&](const Table::Row& row) { return row.host == term.host; });
  } else if (term.kind == Term::Kind::period) {
    std::ranges::transform(table.rows, made.begin(), &Table::Row::in_period);
  } else if (!term.conditions.empty()) {
    std::ranges::transform(table.rows, made.begin(), [&](const Table::Row& row) {
      return holds(cohort, term.conditions.front(), row.label_set, row.module_set);
    });
  }
  return columns_[term] = std::move(made);
}

RateModel::Cover RateModel::cover(const Term& term) {
  const Column& holding = column(term);
  Cover cover;
  std::optional<Index> counted_host;
  for (std::size_t i = 0; i < holding.size(); ++i) {
    if (holding[i] == 0) continue;
    const Table::Row& row = table.rows[i];
    cover.sums += {row.cases, row.exposure};
    cover.episodes += row.episodes;
    cover.control_episodes += row.control_episodes;
    if (row.episodes > 0 && std::exchange(counted_host, row.host) != row.host) ++cover.hosts;
  }
  return cover;
}

RateModel::Strata RateModel::strata(const Terms& terms) {
  Strata made{.of_row = std::vector<std::uint32_t>(table.rows.size())};
  for (std::size_t index = 0; index < terms.size(); ++index) {
    const Column& holding = column(terms[index]);
    for (std::size_t i = 0; i < holding.size(); ++i) made.of_row[i] |= Likelihood::Pattern{holding[i]} << index;
  }
  std::unordered_map<Likelihood::Pattern, std::uint32_t> numbers;
  for (std::uint32_t& pattern : made.of_row) {
    // The first few patterns are searched directly, because most models have no more.
    constexpr std::size_t few = 8;
    const auto first = std::span(made.patterns).first(std::min(few, made.patterns.size()));
    if (const auto found = std::ranges::find(first, pattern); found != first.end()) {
      pattern = static_cast<std::uint32_t>(found - first.begin());
      continue;
    }
    const auto [entry, is_new] = numbers.try_emplace(pattern, static_cast<std::uint32_t>(made.patterns.size()));
    if (is_new) made.patterns.push_back(pattern);
    pattern = entry->second;
  }
  return made;
}

Likelihood RateModel::likelihood(const Terms& terms) {
  Strata split = strata(terms);
  Likelihood made(terms.size(), std::move(split.patterns));
  std::vector<Likelihood::Count> counts;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const Table::Row& row = table.rows[i];
    auto count = std::ranges::find(counts, split.of_row[i], &Likelihood::Count::pattern);
    if (count == counts.end()) count = counts.insert(count, {split.of_row[i]});
    count->cases += row.cases;
    count->exposure += row.exposure;
    // Where hosts do not differ, they can all be added as one.
    if (i + 1 < table.rows.size() && (table.rows[i + 1].host == row.host || dispersion.variance == 0)) continue;
    const bool has_own_term = std::ranges::any_of(
        terms, [&](const Term& term) { return term.kind == Term::Kind::host && term.host == row.host; });
    made.add_host(counts, has_own_term ? 0 : dispersion.variance);
    counts.clear();
  }
  return made;
}

const Fit& RateModel::fit(const Terms& terms) {
  const auto known = fits_.find(terms);
  return known != fits_.end() ? known->second : fits_[terms] = likelihood(terms).maximise();
}

double RateModel::ratio(const Terms& terms, std::size_t index) {
  return std::exp(fit(terms).effects[index]);
}

Interval RateModel::interval(const Terms& terms, std::size_t index) {
  return likelihood(terms).interval(fit(terms), index);
}

std::vector<double> RateModel::odds(const Terms& terms) {
  std::vector<double> by_row(table.rows.size(), std::exp(fit(terms).intercept));
  for (std::size_t index = 0; index < terms.size(); ++index) {
    const Column& holding = column(terms[index]);
    const double factor = ratio(terms, index);
    for (std::size_t i = 0; i < holding.size(); ++i) by_row[i] *= holding[i] != 0 ? factor : 1;
  }
  return by_row;
}

std::vector<HostCount> RateModel::by_host(const Terms& terms) {
  const std::vector<double> by_row = odds(terms);
  std::vector<HostCount> counts;
  double expected = 0;
  double expected_exposure = 0;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    const Table::Row& row = table.rows[i];
    if (counts.empty() || counts.back().host != row.host) {
      counts.push_back({.host = row.host});
      expected = expected_exposure = 0;
    }
    counts.back().episodes += row.episodes;
    counts.back().exposure += row.exposure;
    const double part = (row.cases + row.exposure) / (1 + by_row[i]);
    expected += part * by_row[i];
    expected_exposure += part;
    counts.back().odds = expected / expected_exposure;
  }
  return counts;
}

const Crosstab& RateModel::crosstab(const Terms& terms) {
  if (const auto known = crosstabs_.find(terms); known != crosstabs_.end()) return known->second;
  const Strata split = strata(terms);
  std::vector<std::vector<const Table::Row*>> members(split.patterns.size());
  for (std::size_t i = 0; i < table.rows.size(); ++i) members[split.of_row[i]].push_back(&table.rows[i]);
  Likelihood::Pattern ranges = 0;
  for (std::size_t index = 0; index < terms.size(); ++index) {
    if (terms[index].kind == Term::Kind::cause && is_rolling(cohort, terms[index].conditions.front()))
      ranges |= Likelihood::Pattern{1} << index;
  }

  std::vector<Crosstab::Stratum> made;
  Tallier& tallier = cohort.tallier();
  for (std::size_t number = 0; number < members.size(); ++number) {
    for (const Table::Row* row : members[number]) tallier.add(row->label_set, row->module_set, row->host, row->cases);
    const FeatureCounts cases = tallier.take();
    if (cases.total == 0) continue;
    // Hosts are not counted on this side, and a constant one is quickest.
    for (const Table::Row* row : members[number]) tallier.add(row->label_set, row->module_set, 0, row->exposure);
    made.push_back({.by_feature = std::vector<Sums>(trials.features.size()),
                    .is_in_range = (split.patterns[number] & ranges) != 0});
    spread(cases, trials, &Sums::cases, made.back());
    spread(tallier.take(), trials, &Sums::exposure, made.back());
  }
  return crosstabs_.try_emplace(terms, cohort, trials, std::move(made)).first->second;
}

Score RateModel::score(const Terms& terms, const Term& added) {
  const Strata split = strata(terms);
  const Column& holding = column(added);
  std::vector<Sums> inside(split.patterns.size());
  std::vector<Sums> totals(split.patterns.size());
  for (std::size_t i = 0; i < holding.size(); ++i) {
    const Sums sums{table.rows[i].cases, table.rows[i].exposure};
    totals[split.of_row[i]] += sums;
    if (holding[i] != 0) inside[split.of_row[i]] += sums;
  }
  return score_of(inside, totals);
}

}  // namespace inquest
