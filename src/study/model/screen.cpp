#include "study/model/screen.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/mechanism.h"
#include "study/counts/statistics.h"

namespace inquest {
namespace {

struct Screened {
  Index cluster = 0;
  Screening worth;
  /// These describe the clearest cause, if there is one. The first two order the clusters for peeling.
  double share = 0;
  double gain = 0;
  bool by_hours = false;
  bool is_range = false;

  bool has_clear_cause() const { return share > 0; }
};

/// By how much uneven hosts inflate a quick score: Kish's design effect.
double design_effect(const ComparedExposure& reference, double cases, double variance) {
  double squared_shares = -1 / reference.size;
  for (const auto& [hosts, weight] : reference.exposure->host_classes()) {
    const double share = weight / reference.exposure->total();
    if (hosts > 0) squared_shares += share * share / hosts;
  }
  return 1 + variance * std::max(squared_shares, 0.0) * cases * reference.size / (cases + reference.size);
}

bool screen_against(const Baseline& baseline, const ComparedExposure& reference, double variance, Screened& result) {
  const Cohort& cohort = baseline.cohort;
  const bool by_hours = reference.basis() == Basis::fleet;
  const FeatureTest is_allowed = allowed_features(baseline, reference.basis());
  const Trials trials(cohort, baseline.cases(),
                      [&](Index f) { return baseline.is_by_hours(f) == by_hours && is_allowed(f); });
  const Crosstab crosstab(baseline, trials, reference);
  const std::vector<Candidate>& candidates = crosstab.candidates();
  if (candidates.empty()) return false;

  const double limit = thresholds::first_limit / cohort.studied_count();
  const double inflation = design_effect(reference, crosstab.cases(), variance);
  // A feature on small hosts is inflated less than most, so only half is allowed for.
  const double allowance = std::max(1.0, inflation / 2);
  bool is_worth_a_fit = false;
  for (Candidate candidate : candidates) {
    const double tests = tests_for(cohort, {.conditions = {candidate.condition}});
    const double gain = candidate.gain / inflation;
    const double share = candidate.sums.cases / crosstab.cases();
    if (candidate.ratio >= thresholds::min_ratio && p_of_gain(gain, std::log(candidate.ratio)) * tests <= limit &&
        gain > result.gain) {
      result = {result.cluster, result.worth, share, gain, by_hours, is_rolling(cohort, candidate.condition)};
    }
    candidate.gain /= allowance;
    is_worth_a_fit = is_worth_a_fit || could_pass(candidate, crosstab.cases(), tests, limit);
  }
  if (is_worth_a_fit || candidates.size() < 2 || candidates[1].gain < thresholds::min_half_gain) return is_worth_a_fit;
  const Term pair{.conditions = {candidates[0].condition, candidates[1].condition}};
  return could_pass({.gain = (candidates[0].gain + candidates[1].gain) / allowance}, crosstab.cases(),
                    tests_for(cohort, pair), limit);
}

std::vector<Screened> screen(const Controls& controls, const std::vector<Index>& clusters, double variance) {
  std::vector<Screened> results;
  for (const Index cluster : clusters) {
    const Baseline baseline(controls, cluster);
    Screened& result = results.emplace_back(Screened{cluster});
    const bool by_hours = baseline.hours() && screen_against(baseline, *baseline.hours(), variance, result);
    const bool by_crashes = baseline.has_controls() && screen_against(baseline, baseline.crashes(), variance, result);
    result.worth = {by_hours, by_crashes};
  }
  return results;
}

/// Under continuous delivery nearly every cluster has its range of builds, and such clusters must be each other's
/// controls. `holds_against_time` guards the ranges that are then found.
bool are_mostly_ranges(const Controls& controls, const std::vector<Screened>& results) {
  double all = 0;
  double of_ranges = 0;
  for (const Screened& result : results) {
    all += result.has_clear_cause() && !result.is_range ? 0 : controls.load(result.cluster);
    of_ranges += result.is_range ? controls.load(result.cluster) : 0;
  }
  return static_cast<std::size_t>(std::ranges::count_if(results, &Screened::is_range)) >= thresholds::many_ranges &&
         of_ranges >= thresholds::mostly_ranges * all;
}

/// Of two clusters that are each other's controls, both look explained. So the clearest go first, and one round takes
/// at most half of any program's controls.
std::vector<Index> clusters_to_peel(const Controls& controls, std::vector<Screened> results, bool keep_ranges) {
  std::erase_if(results, [&](const Screened& r) { return !r.has_clear_cause() || (keep_ranges && r.is_range); });
  std::ranges::stable_sort(results, std::greater(),
                           [](const Screened& r) { return std::tie(r.by_hours, r.share, r.gain); });
  std::map<std::vector<Index>, double> taken;
  std::vector<Index> peeled;
  for (const Screened& result : results) {
    const std::vector<Index>& programs = controls.cohort.programs_of(result.cluster);
    const auto [entry, is_first] = taken.try_emplace(programs, 0);
    entry->second += controls.load(result.cluster);
    if (is_first || result.by_hours || 2 * entry->second <= controls.crashes(programs)->total())
      peeled.push_back(result.cluster);
  }
  return peeled;
}

/// A log names few of its process's modules, if any. So a feature is no cause unless it would still stand out if every
/// log that says nothing of it had it.
bool may_be_silence_of_logs(const Baseline& baseline, Index feature) {
  const ComparedExposure& others = baseline.crashes();
  const double silent = others.total > 0 ? others.exposure->weight_of_silent_logs(feature) / others.total : 0;
  if (silent < 1e-6 || others.size <= 0) return false;
  const double ours = baseline.cases().share_of(feature);
  const double theirs =
      std::min(1.0, others.with_feature(feature, baseline.cases().weight_of(feature)) / others.size + silent);
  return ours * (1 - theirs) <= thresholds::min_ratio * theirs * (1 - ours) + 1e-6;
}

}  // namespace

FeatureTest allowed_features(const Baseline& baseline, Basis basis) {
  if (basis == Basis::fleet) return [&baseline](Index feature) { return baseline.is_by_hours(feature); };
  return [&baseline](Index feature) {
    // The module that holds the site is in every case, so only its version can be a cause.
    const Cluster& cluster = baseline.cohort.population.clusters[baseline.cluster];
    const Feature& named = baseline.cohort.population.features[feature];
    if (named.kind == Feature::Kind::module && named.value == cluster.site_module && is_local(cluster.mechanism))
      return false;
    if (baseline.cohort.has_cases_from_logs() && may_be_silence_of_logs(baseline, feature)) return false;
    // Other crashes may have causes of their own, so a label that the hours clear is no cause.
    return !baseline.is_by_hours(feature) || baseline.cohort.builds.series_of(feature) != nullptr ||
           baseline.cases().share_of(feature) > baseline.expected_share(feature);
  };
}

std::vector<Screening> screen_and_peel(Controls& controls, const Dispersion& dispersion) {
  constexpr int max_rounds = 8;
  const Cohort& cohort = controls.cohort;
  std::vector<Screening> worth(cohort.cluster_count());
  std::vector<Index> open;
  for (Index cluster = 0; cluster < cohort.cluster_count(); ++cluster) {
    if (cohort.is_studied(cluster)) open.push_back(cluster);
  }
  std::optional<bool> keep_ranges;
  for (int round = 0; round < max_rounds; ++round) {
    const std::vector<Screened> results = screen(controls, open, dispersion.variance);
    for (const Screened& result : results) worth[result.cluster] = result.worth;
    if (!keep_ranges) keep_ranges = are_mostly_ranges(controls, results);
    const std::vector<Index> peeled = clusters_to_peel(controls, results, *keep_ranges);
    double peeled_load = 0;
    for (const Index cluster : peeled)
      peeled_load += controls.load(cluster) / controls.crashes(cohort.programs_of(cluster))->total();
    if (!peeled.empty()) controls.peel(peeled);
    if (peeled_load < thresholds::min_peeled_share) break;
    std::erase_if(open, [&](Index cluster) { return controls.scale(cluster) == 0; });
  }
  return worth;
}

}  // namespace inquest
