#include "study/baseline.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/mechanism.h"
#include "study/statistics.h"

namespace inquest {
namespace {

constexpr double min_odds_ratio = 2;
constexpr double large_share = 0.7;
/// A table with a lower chi-squared cannot be significant after the Bonferroni correction for the number of features.
constexpr double min_chi_squared = 2;

}  // namespace

Baseline::Baseline(const Cohort& cohort, Index cluster)
    : cohort_(cohort),
      cluster_(cluster),
      added_(&cohort.stratum_tally(cluster)),
      removed_(cohort.tally_controls(pointers_to(cohort.cells_of(cluster)))) {
  const WeightSums rest{added_->total - removed_.total, added_->witnesses - removed_.witnesses,
                        added_->sum_of_squares - removed_.sum_of_squares};
  control_total_ = rest.total;
  control_size_ = rest.effective_size();
  if (cohort.fleet != nullptr) shares_ = &cohort.fleet->shares;
  doubt_fleet();
}

Baseline::Baseline(const Cohort& cohort, Index cluster, const std::vector<Index>& required,
                   const std::vector<std::vector<Index>>& excluded)
    : cohort_(cohort), cluster_(cluster) {
  const auto wanted = [&](const auto& has) {
    return std::ranges::all_of(required, has) &&
           std::ranges::none_of(excluded, [&](const auto& features) { return std::ranges::all_of(features, has); });
  };
  narrowed_ = cohort.tally_controls(select(cohort.controls_of(cluster), [&](const Cell& cell) {
    return wanted([&](Index feature) { return has_feature(cohort.population, cell, feature); });
  }));
  control_total_ = narrowed_.total;
  control_size_ = narrowed_.effective_size();

  // The fleet can be filtered only by the labels that it records.
  const auto known = [&](const std::vector<Index>& features) {
    return std::ranges::all_of(features, [&](Index feature) { return cohort.fleet->shares.contains(feature); });
  };
  if (cohort.fleet == nullptr || !known(required) || !std::ranges::all_of(excluded, known)) return;
  narrowed_shares_ = cohort.fleet->shares_among(cohort.population, [&](const std::vector<Index>& labels) {
    return wanted([&](Index feature) { return std::ranges::binary_search(labels, feature); });
  });
  shares_ = &narrowed_shares_;
  doubt_fleet();
}

/// The fleet's hours cover all programs, so they mislead if this program runs on only some of the hosts.
void Baseline::doubt_fleet() {
  if (shares_ == nullptr) return;
  among_other_programs_ = cohort_.stratum_of(cluster_).load.weight < 0.9 * cohort_.everything().load.weight;
  if (among_other_programs_ && control_size_ < enough_controls && program_has_hosts_of_its_own()) shares_ = nullptr;
}

/// Whether some label is typical of the hosts where this program crashes, but not of those where others crash.
bool Baseline::program_has_hosts_of_its_own() const {
  const Stratum& own = cohort_.stratum_of(cluster_);
  const FeatureCounts ours = cohort_.tallier().exposures(own.sample, episodes_of);
  const FeatureCounts theirs = cohort_.tallier().exposures(
      select(cohort_.everything().sample,
             [&](const Cell& cell) { return !std::ranges::binary_search(own.programs, cell.program); }),
      episodes_of);
  return std::ranges::any_of(cohort_.fleet->shares, [&](const auto& label) {
    const double size = theirs.effective_size();
    return ours.share_of(label.first) > 0.9 && theirs.share_of(label.first) < label.second / 4 &&
           binomial_fit(theirs.share_of(label.first) * size, size, label.second) > 3;
  });
}

double Baseline::control_share(Index feature) const {
  if (control_size_ <= 0) return 0;
  return std::clamp((added_->weight_of(feature) - removed_.weight_of(feature)) / control_total_, 0.0, 1.0);
}

std::optional<double> Baseline::fleet_share(Index feature) const {
  if (shares_ == nullptr) return std::nullopt;
  const auto found = shares_->find(feature);
  if (found == shares_->end()) return std::nullopt;
  const double share = found->second;
  const bool program_leans_to_it = among_other_programs_ && control_size_ >= 1 &&
                                   control_share(feature) > share + std::sqrt(share * (1 - share) / control_size_);
  return program_leans_to_it ? std::nullopt : std::optional(share);
}

std::optional<double> Baseline::expected_share(Index feature) const {
  if (const auto share = fleet_share(feature)) return share;
  return control_size_ >= 1 ? std::optional(control_share(feature)) : std::nullopt;
}

std::optional<Excess> Baseline::compare(Index feature, double share, double size) const {
  const double among_controls = control_share(feature);
  const TwoByTwo table{share * size, (1 - share) * size, among_controls * control_size_,
                       (1 - among_controls) * control_size_};
  Excess excess{.feature = feature, .share = share};
  if (const auto expected = fleet_share(feature)) {
    if ((table.with + 0.5) * (1 - *expected) < min_odds_ratio * (table.without + 0.5) * *expected || share <= *expected)
      return std::nullopt;
    excess.by_fleet = true;
    excess.fit = binomial_fit(table.with, size, *expected);
    if (2 * excess.fit < min_chi_squared) return std::nullopt;
    excess.p_adjusted = binomial_tail(table.with, size, *expected);
    if (control_size_ < enough_controls) return excess;
    // Rank it against the controls, as modules are ranked, so that the two are comparable.
    excess.fit = share > among_controls ? table.log_likelihood_ratio() : 0;
    if (among_other_programs_) excess.p_adjusted = std::max(excess.p_adjusted, table.fisher_p());
  } else {
    if (share <= among_controls || table.chi_squared() < min_chi_squared || table.odds_ratio() < min_odds_ratio)
      return std::nullopt;
    excess.fit = table.log_likelihood_ratio();
    excess.p_adjusted = table.fisher_p();
  }
  return excess;
}

/// The module that holds the site is in every case, so only its version can be a finding.
bool Baseline::is_bound_to_be_there(Index feature) const {
  const Cluster& cluster = cohort_.population.clusters[cluster_];
  const Feature& named = cohort_.population.features[feature];
  return named.kind == Feature::Kind::module && is_local(cluster.mechanism) && named.value == cluster.site_module;
}

std::optional<Excess> Baseline::test(Index feature, double share, double size, double limit) const {
  std::optional<Excess> excess = compare(feature, share, size);
  if (!excess) return std::nullopt;
  excess->p_adjusted *= cohort_.testable_features();
  // Chance and uneven host sizes mostly yield features that cover part of a cluster, so those get a stricter limit.
  const double own_limit = share >= large_share ? limit : limit / 5;
  return excess->p_adjusted <= own_limit && !is_bound_to_be_there(feature) ? excess : std::nullopt;
}

std::vector<Excess> Baseline::test(const FeatureCounts& cases, double limit) const {
  std::vector<Excess> passing;
  const double size = cases.effective_size();
  for (const FeatureCounts::Count& count : cases.features) {
    if (count.hosts < min_hosts) continue;
    if (const auto excess = test(count.feature, std::min(count.weight / cases.total, 1.0), size, limit))
      passing.push_back(*excess);
  }
  for (const Excess& excess : test_universal(cases, limit / 2)) {
    if (std::ranges::count(passing, excess.feature, &Excess::feature) == 0) passing.push_back(excess);
  }
  const auto& features = cohort_.population.features;
  std::sort(passing.begin(), passing.end(), [&](const Excess& a, const Excess& b) {
    return std::tie(b.fit, features[a.feature]) < std::tie(a.fit, features[b.feature]);
  });
  return passing;
}

std::vector<Excess> Baseline::test_universal(const FeatureCounts& cases, double limit) const {
  const double size = cases.effective_size();
  std::vector<Excess> passing;
  for (const FeatureCounts::Count& count : cases.features) {
    if (count.hosts < min_hosts || count.weight < cases.total * (1 - 1e-9) || is_bound_to_be_there(count.feature))
      continue;
    if (const auto excess = compare(count.feature, 1, size); excess && excess->p_adjusted <= limit)
      passing.push_back(*excess);
  }
  if (passing.empty()) return passing;
  // Each feature's chance of being in every case. The correction sums the chances that are at most as large.
  std::vector<double> chances;
  for (Index feature = 0; feature < cohort_.population.features.size(); ++feature) {
    if (cohort_.hosts_with(feature) < min_hosts) continue;
    if (const auto excess = compare(feature, 1, size)) chances.push_back(excess->p_adjusted);
  }
  for (Excess& excess : passing) {
    const double own = std::exchange(excess.p_adjusted, 0);
    for (const double chance : chances) excess.p_adjusted += chance <= own ? chance : 0;
  }
  std::erase_if(passing, [&](const Excess& excess) { return excess.p_adjusted > limit; });
  return passing;
}

}  // namespace inquest
