#include "study/model/findings.h"

#include <algorithm>
#include <cmath>

#include "model/build_labels.h"
#include "study/counts/statistics.h"

namespace inquest {
namespace {

FeatureCounts count_raw_cases(const Cohort& cohort, const Cells& cells) {
  return cohort.tallier().exposures(cells, [](const Cell& cell) { return cell.cases; });
}

/// The effective number of the table's episodes or controls, since those on one host are not independent.
double effective_size(const Table& table, std::uint32_t Table::Row::* count) {
  WeightSums sums;
  double on_host = 0;
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    on_host += table.rows[i].*count;
    if (i + 1 < table.rows.size() && table.rows[i + 1].host == table.rows[i].host) continue;
    sums = {sums.total + on_host, sums.witnesses + (on_host > 0 ? 1 : 0), sums.sum_of_squares + on_host * on_host};
    on_host = 0;
  }
  return sums.effective_size();
}

/// The unadjusted figures: shares, and the odds ratio of a two-by-two table.
void add_raw_counts(RateModel& model, const Term& term, Finding& finding) {
  const RateModel::Cover cover = model.cover(term);
  const RateModel::Cover whole = model.whole();
  const auto total = static_cast<double>(whole.episodes);
  const bool by_controls = model.table.basis == Basis::other_crashes;
  // An exact exposure is a control group so large that it adds no error.
  const double controls = by_controls ? static_cast<double>(whole.control_episodes) : 1e12;
  finding.episodes = cover.episodes;
  finding.hosts = cover.hosts;
  finding.control_episodes = cover.control_episodes;
  finding.control_total = whole.control_episodes;
  finding.share = static_cast<double>(cover.episodes) / total;
  finding.expected_share = by_controls ? static_cast<double>(cover.control_episodes) / std::max(controls, 1.0)
                                       : cover.sums.exposure / whole.sums.exposure;
  const auto table_of = [&](double size, double control_size) {
    return TwoByTwo{finding.share * size, (1 - finding.share) * size, finding.expected_share * control_size,
                    (1 - finding.expected_share) * control_size};
  };
  const bool is_host = term.kind == Term::Kind::host;
  const double size = is_host ? total : effective_size(model.table, &Table::Row::episodes);
  const double control_size =
      by_controls && !is_host ? effective_size(model.table, &Table::Row::control_episodes) : controls;
  finding.share_interval = share_interval(finding.share, size);
  finding.odds_ratio = table_of(total, controls).odds_ratio();
  finding.odds_ratio_interval = ratio_interval(finding.odds_ratio, table_of(size, control_size).log_odds_error());
}

struct RangeEvidence {
  std::vector<Sums> builds;
  RankRange own;
  RankRange widest;
};

/// Nothing unless the term's first condition is on ordered builds.
std::optional<RangeEvidence> weigh_range(RateModel& model, const Terms& terms, std::size_t index) {
  const Term& term = terms[index];
  if (term.kind != Term::Kind::cause) return std::nullopt;
  const BuildOrder& order = model.cohort.builds;
  const Condition range = term.conditions.front();
  const BuildSeries* series = order.series_of(range.first);
  if (std::ranges::count(model.trials.series, series) == 0) return std::nullopt;
  const Terms simpler = term.conditions.size() == 1 ? without(terms, index)
                                                    : replacing(terms, index, {.conditions = {term.conditions.back()}});
  Sums total;
  RangeEvidence evidence{model.crosstab(simpler).by_build(*series, total),
                         {order.rank_of(range.first), order.rank_of(range.last)}};
  evidence.widest = widest_plausible(evidence.builds, total, evidence.own);
  return evidence;
}

std::optional<BuildRange> describe_range(RateModel& model, const Terms& terms, std::size_t index) {
  const std::optional<RangeEvidence> evidence = weigh_range(model, terms, index);
  if (!evidence) return std::nullopt;
  const Cohort& cohort = model.cohort;
  const BuildSeries& series = *cohort.builds.series_of(terms[index].conditions.front().first);
  const auto build = [&](Index rank) { return cohort.population.features[series.builds[rank]]; };
  return BuildRange{.first = build(evidence->own.first),
                    .last = build(evidence->own.last),
                    .earliest = build(evidence->widest.first),
                    .latest = build(evidence->widest.last),
                    .has_start = evidence->own.first > 0,
                    .has_end = evidence->widest.last + 1 < series.builds.size(),
                    .is_rolling = series.is_rolling};
}

/// The one value of a label that is left once its raised values are taken out, if only one is.
std::optional<Feature> only_other_value(RateModel& model, const Terms& terms, const Feature& raised) {
  const Population& population = model.cohort.population;
  if (raised.kind != Feature::Kind::label) return std::nullopt;
  std::vector<const RateModel::Column*> raised_values;
  for (const Term& term : terms) {
    if (term.kind == Term::Kind::cause && term.conditions.size() == 1 &&
        population.features[term.conditions.front().first].name == raised.name)
      raised_values.push_back(&model.column(term));
  }
  std::optional<Index> other;
  for (std::size_t i = 0; i < model.table.rows.size(); ++i) {
    if (std::ranges::any_of(raised_values, [&](const auto* column) { return (*column)[i] != 0; })) continue;
    const std::vector<Index>& labels = population.feature_sets[model.table.rows[i].label_set];
    const auto value =
        std::ranges::find(labels, raised.name, [&](Index label) -> auto& { return population.features[label].name; });
    if (value == labels.end() || (other && *other != *value)) return std::nullopt;
    other = *value;
  }
  return other ? std::optional(population.features[*other]) : std::nullopt;
}

}  // namespace

Finding describe_term(RateModel& model, const Terms& terms, std::size_t index, const Limits& limits) {
  const Population& population = model.cohort.population;
  const Term& term = terms[index];
  Finding finding{.basis = model.table.basis,
                  .rate_ratio = model.ratio(terms, index),
                  .rate_ratio_interval = model.interval(terms, index)};
  add_raw_counts(model, term, finding);
  finding.excess_episodes = static_cast<std::uint64_t>(
      std::llround(static_cast<double>(finding.episodes) * std::max(0.0, 1 - 1 / finding.rate_ratio)));
  if (term.kind == Term::Kind::host) {
    finding.feature = {Feature::Kind::label, "host", population.hosts[term.host]};
    return finding;
  }
  finding.feature = population.features[term.conditions.front().first];
  finding.p_adjusted = p_adjusted(model, terms, index, std::min(limits.first, limits.later));
  finding.builds = describe_range(model, terms, index);
  if (term.conditions.size() == 2) {
    finding.together_with = {population.features[term.conditions.back().first]};
  } else {
    finding.reference = only_other_value(model, terms, finding.feature);
  }
  return finding;
}

Terms with_open_ends(RateModel& model, Terms terms) {
  const BuildOrder& order = model.cohort.builds;
  for (std::size_t index = 0; index < terms.size(); ++index) {
    const std::optional<RangeEvidence> evidence = weigh_range(model, terms, index);
    if (!evidence || evidence->widest.last + 1 < evidence->builds.size()) continue;
    const Condition range = terms[index].conditions.front();
    const BuildSeries& series = *order.series_of(range.first);
    const auto is_later_range = [&](const Term& term) {
      return term.kind == Term::Kind::cause && order.series_of(term.conditions.front().first) == &series &&
             order.rank_of(term.conditions.front().first) > evidence->own.last;
    };
    if (!series.is_rolling || std::ranges::any_of(terms, is_later_range)) continue;
    for (Term& term : terms) std::ranges::replace(term.conditions, range, Condition{range.first, series.builds.back()});
  }
  return terms;
}

std::vector<Feature> builds_only_on(const Cohort& cohort, const Cells& on_host) {
  // With no crash on another host, the other hosts' modules are unknown, so only the fleet's labels are compared.
  const bool modules_count = cohort.fleet == nullptr || cohort.crashes_elsewhere(on_host);
  const FeatureCounts here = count_raw_cases(cohort, on_host);
  std::vector<Feature> builds;
  for (const FeatureCounts::Count& count : here.features) {
    const Feature& feature = cohort.population.features[count.feature];
    const bool is_build = feature.is_code() ? modules_count : names_a_build(feature.name);
    if (is_build && cohort.hosts_with(count.feature) == 1 && count.weight > thresholds::bulk * here.total)
      builds.push_back(feature);
  }
  std::ranges::sort(builds);
  return builds;
}

std::vector<Index> explained_by_host(const Baseline& baseline, Index host) {
  const Cohort& cohort = baseline.cohort;
  const FeatureCounts all = count_raw_cases(cohort, baseline.cells);
  const FeatureCounts here = count_raw_cases(cohort, cohort.cells_on(baseline.cluster, host));
  std::vector<Index> explained;
  for (const FeatureCounts::Count& count : here.features) {
    const auto share = baseline.expected_share(count.feature);
    if (!share || all.weight_of(count.feature) > count.weight || cohort.hosts_with(count.feature) == 1) continue;
    const double p = baseline.chance_of(count.weight, all.total, *share, baseline.is_by_hours(count.feature));
    if (p * cohort.testable_features() <= thresholds::significance) explained.push_back(count.feature);
  }
  return explained;
}

std::vector<Feature> shared_by_all(const Cohort& cohort, Index cluster) {
  const Cells cases = pointers_to(cohort.cells_of(cluster));
  const FeatureCounts all = count_raw_cases(cohort, cases);
  std::vector<Feature> shared;
  for (const FeatureCounts::Count& count : all.features) {
    if (count.weight == all.total) shared.push_back(cohort.population.features[count.feature]);
  }
  std::ranges::sort(shared, labels_first);
  const std::string& host = cohort.population.hosts[cases.front()->host];
  if (cases.back()->host == cases.front()->host && !host.empty())
    shared.insert(shared.begin(), {Feature::Kind::label, "host", host});
  return shared;
}

bool labels_first(const Feature& a, const Feature& b) {
  return std::tie(b.kind, a) < std::tie(a.kind, b);
}

}  // namespace inquest
