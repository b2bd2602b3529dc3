#include "study/model/crosstab.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "study/counts/statistics.h"

namespace inquest {
namespace {

/// A smaller gain is of no use to any step, and would cost time to compute.
constexpr double min_gain = 1.5;

Crosstab::Stratum whole(const Baseline& baseline, const Trials& trials, const ComparedExposure& reference) {
  const FeatureCounts& cases = baseline.cases();
  Crosstab::Stratum stratum{.total = {cases.total, reference.size}};
  stratum.by_feature.reserve(trials.features.size());
  for (const Index feature : trials.features) {
    const double own = cases.weight_of(feature);
    stratum.by_feature.push_back({own, reference.with_feature(feature, own)});
  }
  return stratum;
}

}  // namespace

Trials::Trials(const Cohort& cohort, const FeatureCounts& cases, const FeatureTest& is_allowed) {
  std::vector<Index> alone;
  std::vector<std::pair<const BuildSeries*, unsigned>> hosts_by_build;
  for (const FeatureCounts::Count& count : cases.features) {
    if (!is_allowed(count.feature)) continue;
    if (count.hosts >= thresholds::min_hosts) alone.push_back(count.feature);
    if (const BuildSeries* own = cohort.builds.series_of(count.feature)) hosts_by_build.emplace_back(own, count.hosts);
  }
  features = alone;
  std::ranges::sort(hosts_by_build);
  unsigned hosts = 0;
  for (std::size_t i = 0; i < hosts_by_build.size(); ++i) {
    const BuildSeries* own = hosts_by_build[i].first;
    hosts = hosts_by_build[i].second + (i > 0 && hosts_by_build[i - 1].first == own ? hosts : 0);
    if (hosts < thresholds::min_hosts || (!series.empty() && series.back() == own)) continue;
    series.push_back(own);
    features.insert(features.end(), own->builds.begin(), own->builds.end());
  }
  std::ranges::sort(features);
  features.erase(std::ranges::unique(features).begin(), features.end());
  stands_alone.resize(features.size());
  for (const Index feature : alone) stands_alone[slot_of(feature)] = !is_rolling(cohort, {feature, feature});
}

std::size_t Trials::slot_of(Index feature) const {
  return std::ranges::lower_bound(features, feature) - features.begin();
}

Score score_of(std::span<const Sums> with, std::span<const Sums> totals) {
  // Half a unit on each side keeps a share from being 0 or 1 for want of controls.
  const auto share_in = [&](std::size_t i) { return (with[i].exposure + 0.5) / (totals[i].exposure + 1); };
  const auto is_informative = [&](std::size_t i) {
    const bool is_all = with[i].cases + with[i].exposure >= (totals[i].cases + totals[i].exposure) * (1 - 1e-9);
    return totals[i].exposure >= 1 && with[i].cases + with[i].exposure > 0 && !is_all;
  };
  Score score;
  double raising = 0;
  double lowering = 0;
  double variance = 0;
  for (std::size_t i = 0; i < with.size(); ++i) {
    score.sums += with[i];
    if (!is_informative(i)) continue;
    raising += with[i].cases * (1 - share_in(i));
    lowering += (totals[i].cases - with[i].cases) * share_in(i);
    variance += totals[i].cases * share_in(i) * (1 - share_in(i));
  }
  if (variance <= 0) return score;
  score.ratio = raising / std::max(lowering, 1e-9 * raising + 1e-300);
  if (score.ratio <= 1 || (raising - lowering) * (raising - lowering) < min_gain * variance) return score;

  // The first takes the shares as exact, and the second gives each stratum a ratio of its own. Both are too high.
  double with_exact_shares = 0;
  double with_own_ratios = 0;
  for (std::size_t i = 0; i < with.size(); ++i) {
    if (!is_informative(i)) continue;
    with_exact_shares +=
        with[i].cases * std::log(score.ratio) - totals[i].cases * std::log1p(share_in(i) * (score.ratio - 1));
    with_own_ratios += gain_of(with[i], totals[i]);
  }
  score.gain = std::min(with_exact_shares, with_own_ratios);
  return score;
}

double multiplicity(const Cohort& cohort, const Condition& condition) {
  return condition.is_range() ? static_cast<double>(cohort.builds.series_of(condition.first)->builds.size()) : 1;
}

Crosstab::Crosstab(const Cohort& cohort, const Trials& trials, std::vector<Stratum> strata)
    : cohort_(cohort), trials_(trials), strata_(std::move(strata)) {}

Crosstab::Crosstab(const Baseline& baseline, const Trials& trials, const ComparedExposure& reference)
    : cohort_(baseline.cohort), trials_(trials) {
  strata_.push_back(whole(baseline, trials, reference));
}

double Crosstab::cases() const {
  double sum = 0;
  for (const Stratum& stratum : strata_) sum += stratum.total.cases;
  return sum;
}

Score Crosstab::score(Index feature) const {
  return score({&feature, 1}, false);
}

Score Crosstab::score(std::span<const Index> features, bool outside_ranges) const {
  if (strata_.size() == 1 && features.size() == 1 && !outside_ranges)
    return score_of({&strata_[0].by_feature[trials_.slot_of(features[0])], 1}, {&strata_[0].total, 1});
  std::vector<Sums> with;
  std::vector<Sums> totals;
  for (const Stratum& stratum : strata_) {
    if (outside_ranges && stratum.is_in_range) continue;
    totals.push_back(stratum.total);
    Sums& sums = with.emplace_back();
    for (const Index feature : features) sums += stratum.by_feature[trials_.slot_of(feature)];
  }
  return score_of(with, totals);
}

std::vector<Sums> Crosstab::by_build(const BuildSeries& series, Sums& total) const {
  const auto counts = [&](const Stratum& stratum) {
    return stratum.total.exposure >= 1 && !(series.is_rolling && stratum.is_in_range);
  };
  total = {};
  for (const Stratum& stratum : strata_) {
    if (counts(stratum)) total += stratum.total;
  }
  std::vector<Sums> builds(series.builds.size());
  for (const Stratum& stratum : strata_) {
    if (!counts(stratum)) continue;
    const double rate = stratum.total.cases / stratum.total.exposure / (total.cases / total.exposure);
    for (std::size_t rank = 0; rank < builds.size(); ++rank) {
      const Sums& sums = stratum.by_feature[trials_.slot_of(series.builds[rank])];
      builds[rank] += {sums.cases, sums.exposure * rate};
    }
  }
  return builds;
}

void Crosstab::add_range(const BuildSeries& series) const {
  if (series.builds.size() < 3) return;
  Sums total;
  const std::vector<Sums> builds = by_build(series, total);
  const std::optional<RankRange> range = likeliest_range(builds, total);
  if (!range || (range->first == range->last && !series.is_rolling)) return;
  const auto members = std::span(series.builds).subspan(range->first, range->last - range->first + 1);
  candidates_->push_back({score(members, series.is_rolling), {members.front(), members.back()}});
}

const std::vector<Candidate>& Crosstab::candidates() const {
  if (candidates_) return *candidates_;
  candidates_.emplace();
  for (std::size_t slot = 0; slot < trials_.features.size(); ++slot) {
    if (!trials_.stands_alone[slot]) continue;
    const Index feature = trials_.features[slot];
    if (const Score own = score(feature); own.gain >= min_gain) candidates_->push_back({own, {feature, feature}});
  }
  for (const BuildSeries* series : trials_.series) add_range(*series);
  std::erase_if(*candidates_,
                [](const Candidate& c) { return c.gain < min_gain || c.ratio < thresholds::min_entry_ratio; });
  // Merits are rounded so that the order of equal ones does not depend on rounding errors.
  for (Candidate& c : *candidates_)
    c.merit = std::round((c.gain - std::log(multiplicity(cohort_, c.condition))) * 64) / 64;
  const auto& features = cohort_.population.features;
  std::ranges::sort(*candidates_, [&](const Candidate& a, const Candidate& b) {
    const Feature& of_a = features[a.condition.first];
    const Feature& of_b = features[b.condition.first];
    return std::tie(b.merit, of_b.kind, of_a, a.condition) < std::tie(a.merit, of_a.kind, of_b, b.condition);
  });
  return *candidates_;
}

}  // namespace inquest
