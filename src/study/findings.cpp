#include "study/findings.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/build_labels.h"
#include "study/statistics.h"

namespace inquest {
namespace {

bool labels_first(const Feature& a, const Feature& b) {
  return std::tie(b.kind, a) < std::tie(a.kind, b);
}

FeatureCounts tally_raw_cases(const Cohort& cohort, const Cells& cells) {
  return cohort.tallier().exposures(cells, [](const Cell& cell) { return cell.cases; });
}

/// What a plain test on case counts would report: against other crashes, or with none, against the fleet.
std::set<Index> plainly_significant(const Cohort& cohort, const Cells& cases, const Cells& controls) {
  const FeatureCounts ours = tally_raw_cases(cohort, cases);
  const FeatureCounts theirs = tally_raw_cases(cohort, controls);
  std::set<Index> significant;
  for (const auto& [feature, hosts, weight] : ours.features) {
    double p = 1;
    if (weight / ours.total > theirs.share_of(feature) && theirs.total > 0) {
      p = TwoByTwo{weight, ours.total - weight, theirs.weight_of(feature), theirs.total - theirs.weight_of(feature)}
              .fisher_p();
    } else if (theirs.total == 0 && cohort.fleet != nullptr && cohort.fleet->shares.contains(feature)) {
      p = binomial_tail(weight, ours.total, cohort.fleet->shares.at(feature));
    }
    if (p * cohort.testable_features() <= significance) significant.insert(feature);
  }
  return significant;
}

class Describer {
 public:
  Describer(const Cohort& cohort, Index cluster)
      : cohort_(cohort),
        cluster_(cluster),
        cases_(pointers_to(cohort.cells_of(cluster))),
        controls_(cohort.controls_of(cluster)),
        plain_(plainly_significant(cohort, cases_, controls_)) {}

  Finding describe(const Cause& cause) const {
    const auto& features = cohort_.population.features;
    Finding finding{.feature = features[cause.features.front()], .p_adjusted = cause.p_adjusted};
    for (std::size_t i = 1; i < cause.features.size(); ++i)
      finding.together_with.push_back(features[cause.features[i]]);
    for (const Index tie : cause.ties) finding.ties.push_back(features[tie]);
    const CellTest covers = has_all(cohort_.population, cause.features);
    finding.control_episodes = count_episodes(select(controls_, covers));
    finding.control_total = count_episodes(controls_);
    // The intervals are those of the effective sample sizes, since episodes on one host are not independent.
    add_counts(covers, cause.fleet_share, mass_of(cases_, episodes_of).effective_size(),
               mass_of(controls_, episodes_of).effective_size(), finding);
    add_shadows(covers, finding);
    return finding;
  }

  Finding describe(const NamedHost& named) const {
    const CellTest covers = [&](const Cell& cell) { return cell.host == named.host; };
    const Cells on_host = cohort_.cells_on(cluster_, named.host);
    Finding finding{.feature = {Feature::Kind::label, "host", cohort_.population.hosts[named.host]},
                    .p_adjusted = named.p_adjusted,
                    .ties = builds_only_on(cohort_, on_host)};
    // Hosts are tested before any cluster is removed from the controls, so all comparable crashes are controls here.
    const Stratum& stratum = cohort_.stratum_of(cluster_);
    finding.control_episodes = stratum.by_host.at(named.host).episodes - count_episodes(on_host);
    finding.control_total = stratum.load.episodes - count_episodes(cases_);
    const Denominators* fleet = cohort_.fleet;
    add_counts(covers, fleet != nullptr ? std::optional(fleet->host_hours[named.host] / fleet->hours) : std::nullopt,
               static_cast<double>(count_episodes(cases_)), static_cast<double>(finding.control_total), finding);
    add_shadows(covers, finding);
    return finding;
  }

  bool covers_most_of(const Cause& cause, Index host) const {
    const Cells on_host = cohort_.cells_on(cluster_, host);
    return count_episodes(select(on_host, has_all(cohort_.population, cause.features))) * 2 > count_episodes(on_host);
  }

 private:
  void add_counts(const CellTest& covers, std::optional<double> fleet_share, double size, double control_size,
                  Finding& finding) const {
    const Cells covered = select(cases_, covers);
    finding.episodes = count_episodes(covered);
    finding.hosts = episodes_by_host(covered).size();
    const auto with = static_cast<double>(finding.episodes);
    const auto total = static_cast<double>(count_episodes(cases_));
    const auto controls_with = static_cast<double>(finding.control_episodes);
    const auto controls = static_cast<double>(finding.control_total);
    finding.share = with / total;
    finding.share_interval = share_interval(finding.share, size);
    finding.compared_with_fleet = fleet_share.has_value();
    finding.expected_share = fleet_share.value_or(controls > 0 ? controls_with / controls : 0);
    TwoByTwo table{with, total - with, controls_with, controls - controls_with};
    if (fleet_share) {
      // The fleet is a census: a control group so large that it adds no error.
      constexpr double census = 1e12;
      control_size = census;
      table.controls_with = *fleet_share * census;
      table.controls_without = (1 - *fleet_share) * census;
    }
    finding.odds_ratio = table.odds_ratio();
    const TwoByTwo effective{finding.share * size, (1 - finding.share) * size, finding.expected_share * control_size,
                             (1 - finding.expected_share) * control_size};
    finding.odds_ratio_interval = ratio_interval(finding.odds_ratio, effective.log_odds_error());
  }

  void add_shadows(const CellTest& covers, Finding& finding) const {
    const std::set<Index> without =
        plainly_significant(cohort_, select(cases_, std::not_fn(covers)), select(controls_, std::not_fn(covers)));
    for (const Index index : plain_) {
      const Feature& feature = cohort_.population.features[index];
      if (!without.contains(index) && feature != finding.feature && std::ranges::count(finding.ties, feature) == 0 &&
          std::ranges::count(finding.together_with, feature) == 0) {
        finding.explains.push_back(feature);
      }
    }
    std::sort(finding.explains.begin(), finding.explains.end(), labels_first);
  }

  const Cohort& cohort_;
  Index cluster_;
  Cells cases_;
  Cells controls_;
  std::set<Index> plain_;
};

}  // namespace

std::vector<Finding> describe_findings(const Cohort& cohort, Index cluster, const std::vector<NamedHost>& hosts,
                                       const std::vector<Cause>& causes) {
  if (hosts.empty() && causes.empty()) return {};
  const Describer describer(cohort, cluster);
  std::vector<Finding> findings;
  findings.reserve(causes.size() + hosts.size());
  for (const Cause& cause : causes) findings.push_back(describer.describe(cause));
  for (const NamedHost& named : hosts) {
    const auto wider =
        std::ranges::find_if(causes, [&](const Cause& cause) { return describer.covers_most_of(cause, named.host); });
    if (wider == causes.end()) {
      findings.push_back(describer.describe(named));
    } else {
      findings[wider - causes.begin()].explains.push_back(
          {Feature::Kind::label, "host", cohort.population.hosts[named.host]});
    }
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.episodes > b.episodes; });
  return findings;
}

bool crashes_elsewhere(const Cohort& cohort, const Cells& on_host) {
  std::set<Index> programs;
  for (const Cell* cell : on_host) programs.insert(cell->program);
  return std::ranges::any_of(cohort.population.cells, [&](const Cell& cell) {
    return cell.host != on_host.front()->host && !cohort.population.hosts[cell.host].empty() &&
           programs.contains(cell.program);
  });
}

std::vector<Feature> builds_only_on(const Cohort& cohort, const Cells& on_host) {
  // With no crash on another host, the other hosts' modules are unknown, so only the fleet's labels are compared.
  const bool modules_count = cohort.fleet == nullptr || crashes_elsewhere(cohort, on_host);
  const FeatureCounts here = tally_raw_cases(cohort, on_host);
  std::vector<Feature> builds;
  for (const FeatureCounts::Count& count : here.features) {
    const Feature& feature = cohort.population.features[count.feature];
    const bool is_build = feature.is_code() ? modules_count : names_a_build(feature.name);
    if (is_build && cohort.hosts_with(count.feature) == 1 && count.weight * 2 > here.total) builds.push_back(feature);
  }
  std::sort(builds.begin(), builds.end());
  return builds;
}

std::vector<Feature> shared_by_all(const Cohort& cohort, Index cluster) {
  const Cells cases = pointers_to(cohort.cells_of(cluster));
  const FeatureCounts all = tally_raw_cases(cohort, cases);
  std::vector<Feature> shared;
  for (const FeatureCounts::Count& count : all.features) {
    if (count.weight == all.total) shared.push_back(cohort.population.features[count.feature]);
  }
  std::sort(shared.begin(), shared.end(), labels_first);
  if (const std::string& host = cohort.population.hosts[cases.front()->host]; all.witnesses == 1 && !host.empty())
    shared.insert(shared.begin(), {Feature::Kind::label, "host", host});
  return shared;
}

}  // namespace inquest
