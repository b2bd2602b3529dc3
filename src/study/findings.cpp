#include "study/findings.h"

#include <algorithm>
#include <set>

#include "study/statistics.h"
#include "study/tally.h"

namespace inquest {
namespace {

using Covers = std::function<bool(const Cell&)>;

Tally tally_raw_cases(const Cohort& cohort, const Cells& cells) {
  return tally(cohort.population, cells, [](const Cell& cell) { return cell.cases; });
}

/// What a plain test on case counts would report.
std::set<Index> plainly_significant(const Cohort& cohort, const Cells& cases, const Cells& controls) {
  const Tally ours = tally_raw_cases(cohort, cases);
  const Tally theirs = tally_raw_cases(cohort, controls);
  std::set<Index> significant;
  for (const auto& [feature, count] : ours.features) {
    const TwoByTwo table{count.weight, ours.total - count.weight, theirs.weight_of(feature),
                         theirs.total - theirs.weight_of(feature)};
    if (table.fisher_p() * static_cast<double>(cohort.testable_features()) <= 0.05) significant.insert(feature);
  }
  return significant;
}

void add_shadows(const Cohort& cohort, const Cells& cases, const Cells& controls, const Covers& covers,
                 Finding& finding) {
  const std::set<Index> without =
      plainly_significant(cohort, select(cases, std::not_fn(covers)), select(controls, std::not_fn(covers)));
  for (const Index index : plainly_significant(cohort, cases, controls)) {
    const Feature& feature = cohort.population.features[index];
    const auto lists = [&](const std::vector<Feature>& list) {
      return std::count(list.begin(), list.end(), feature) > 0;
    };
    if (!without.contains(index) && feature != finding.feature && !lists(finding.ties) &&
        !lists(finding.together_with)) {
      finding.explains.push_back(feature);
    }
  }
  std::sort(finding.explains.begin(), finding.explains.end(),
            [](const Feature& a, const Feature& b) { return std::tie(b.kind, a) < std::tie(a.kind, b); });
}

void add_counts(const Cells& cases, const Cells& controls, const Covers& covers, Finding& finding) {
  const Cells covered = select(cases, covers);
  std::set<Index> hosts;
  for (const Cell* cell : covered) hosts.insert(cell->host);
  finding.episodes = count_episodes(covered);
  finding.hosts = hosts.size();
  finding.control_episodes = count_episodes(select(controls, covers));
  finding.control_total = count_episodes(controls);
  finding.odds_ratio =
      TwoByTwo{static_cast<double>(finding.episodes), static_cast<double>(count_episodes(cases) - finding.episodes),
               static_cast<double>(finding.control_episodes),
               static_cast<double>(finding.control_total - finding.control_episodes)}
          .odds_ratio();
}

/// Code that runs on this host and nowhere else is as good a suspect as the host.
std::vector<Feature> builds_only_on(const Cohort& cohort, const Cells& on_host) {
  const Tally here = tally_raw_cases(cohort, on_host);
  std::vector<Feature> builds;
  for (const auto& [index, count] : here.features) {
    const Feature& feature = cohort.population.features[index];
    const bool is_build = feature.kind != Feature::Kind::label || feature.name == "build" ||
                          feature.name == "version" || feature.name == "release";
    if (is_build && cohort.hosts_with(index) == 1 && count.weight * 2 > here.total) builds.push_back(feature);
  }
  std::sort(builds.begin(), builds.end());
  return builds;
}

/// A host is judged before any cluster is peeled, so all comparable crashes are its controls.
Cells all_comparable(const Cohort& cohort, Index cluster) {
  const std::vector<bool> comparable = cohort.comparable_programs(cluster);
  return select(pointers_to(cohort.population.cells),
                [&](const Cell& cell) { return cell.cluster != cluster && comparable[cell.program]; });
}

}  // namespace

std::vector<Finding> describe_findings(const Cohort& cohort, Index cluster, const std::vector<NamedHost>& hosts,
                                       const std::vector<Cause>& causes) {
  const Population& population = cohort.population;
  const Cells cases = pointers_to(cohort.cells_of(cluster));
  std::vector<Finding> findings;
  std::vector<Covers> coverage;
  for (const Cause& cause : causes) {
    Finding& finding = findings.emplace_back(
        Finding{.feature = population.features[cause.features.front()], .p_adjusted = cause.p_adjusted});
    for (std::size_t i = 1; i < cause.features.size(); ++i)
      finding.together_with.push_back(population.features[cause.features[i]]);
    for (const Index tie : cause.ties) finding.ties.push_back(population.features[tie]);
    const Covers& covers = coverage.emplace_back([&](const Cell& cell) {
      return std::all_of(cause.features.begin(), cause.features.end(),
                         [&](Index feature) { return cohort.has(cell, feature); });
    });
    add_counts(cases, cause.controls, covers, finding);
    add_shadows(cohort, cases, cause.controls, covers, finding);
  }
  for (const NamedHost& host : hosts) {
    const Covers covers = [&](const Cell& cell) { return cell.host == host.host; };
    const Cells on_host = select(cases, covers);
    Finding finding{.feature = {Feature::Kind::label, "host", population.hosts[host.host]},
                    .p_adjusted = host.p_adjusted};
    const auto wider = std::find_if(coverage.begin(), coverage.end(), [&](const Covers& other) {
      return count_episodes(select(on_host, other)) * 2 > count_episodes(on_host);
    });
    if (wider != coverage.end()) {
      findings[wider - coverage.begin()].explains.push_back(finding.feature);
      continue;
    }
    const Cells controls = all_comparable(cohort, cluster);
    finding.ties = builds_only_on(cohort, on_host);
    add_counts(cases, controls, covers, finding);
    add_shadows(cohort, cases, controls, covers, finding);
    findings.push_back(std::move(finding));
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.episodes > b.episodes; });
  return findings;
}

}  // namespace inquest
