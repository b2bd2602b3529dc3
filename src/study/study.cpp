#include "study/study.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "study/findings.h"
#include "study/fix_check.h"
#include "study/fleet_join.h"
#include "study/history.h"
#include "study/mixtures.h"
#include "study/spellings.h"
#include "study/successors.h"
#include "study/timeline.h"
#include "study/traits.h"
#include "study/verdict.h"

namespace inquest {
namespace {

constexpr std::size_t hosts_in_a_map = 24;

/// Computes the parts of a ClusterStudy that do not depend on findings: traits, change points, fix check and timeline.
class ClusterSummarizer {
 public:
  ClusterSummarizer(const Cohort& cohort, const StudyOptions& options, const std::optional<TimeAxis>& axis)
      : cohort_(cohort), options_(options), axis_(axis), traits_(cohort), calendar_(cohort) {}

  ClusterStudy of(Index cluster) {
    ClusterStudy entry{.cluster = cohort_.population.clusters[cluster]};
    if (cohort_.is_studied(cluster)) {
      entry.traits = traits_.traits_of(cluster);
      place_in_time(calendar_, cluster, entry);
    }
    if (const auto fix = options_.fixes.find(entry.cluster.id); fix != options_.fixes.end())
      entry.fix = check_fix(calendar_, cluster, fix->second, entry.onset, options_.selection.until);
    if (options_.timelines)
      entry.timeline = timeline(cohort_.population, cohort_.cells_of(cluster), axis_, hosts_in_a_map);
    return entry;
  }

 private:
  const Cohort& cohort_;
  const StudyOptions& options_;
  const std::optional<TimeAxis>& axis_;
  TraitFinder traits_;
  Calendar calendar_;
};

struct Mixture {
  ClusterStudy whole;
  std::vector<Part> parts;
};

/// Makes each part of a mixture a cluster of the population.
std::vector<Mixture> split_mixtures(Population& population, const Denominators* fleet, const StudyOptions& options,
                                    const std::optional<TimeAxis>& axis) {
  std::vector<Mixture> mixtures;
  {
    const Cohort cohort(population, fleet);
    std::optional<ClusterSummarizer> summarizer;
    for (Index cluster = 0; cluster < population.clusters.size(); ++cluster) {
      std::vector<Part> parts = cohort.is_studied(cluster) ? split_mixture(cohort, cluster) : std::vector<Part>();
      if (parts.empty()) continue;
      if (!summarizer) summarizer.emplace(cohort, options, axis);
      mixtures.push_back({summarizer->of(cluster), std::move(parts)});
    }
  }
  if (mixtures.empty()) return mixtures;
  std::vector<Cell>& cells = population.cells;
  for (auto& [whole, parts] : mixtures) {
    for (Part& part : parts) {
      whole.parts.push_back(fmt::format("{}.{}", whole.cluster.id, whole.parts.size() + 1));
      for (const Cell* start : std::exchange(part.cells, {})) {
        // All the cells of an episode move with its first cell.
        auto cell = cells.begin() + (start - cells.data());
        do {
          cell->cluster = static_cast<Index>(population.clusters.size());
          ++cell;
        } while (cell != cells.end() && cell->episodes == 0);
      }
      population.clusters.push_back({whole.parts.back(), whole.cluster.mechanism, whole.cluster.site});
    }
  }
  std::ranges::stable_sort(cells, {}, &Cell::cluster);
  recount_clusters(population);
  return mixtures;
}

void say_why_no_finding(const Cohort& cohort, Index cluster, ClusterStudy& entry) {
  if (!cohort.is_studied(cluster)) {
    entry.why_no_finding = "The cluster has too few episodes to study; three are needed.";
    return;
  }
  if (cohort.stratum_of(cluster).load.episodes > entry.cluster.episodes) {
    entry.why_no_finding =
        "No host, label or module is significantly more common in this cluster than in other crashes.";
    return;
  }
  entry.shared = shared_by_all(cohort, cluster);
  entry.why_no_finding =
      cohort.fleet != nullptr && !cohort.fleet->shares.empty()
          ? "No host or label has more of these crashes than its hours in the fleet explain. For modules there is "
            "nothing to compare with: this program has no other crashes."
          : "There is nothing to compare with: this program has no other crashes, and no fleet labels are known.";
}

Judgement add_suspect(const Cohort& cohort, const Cells& on_host, const std::string& named_for, Study& result) {
  Judgement judgement = judge_host(cohort, on_host);
  const std::string& host = cohort.population.hosts[on_host.front()->host];
  auto suspect = std::ranges::find(result.suspect_hosts, host, &SuspectHost::host);
  if (suspect == result.suspect_hosts.end())
    suspect = result.suspect_hosts.insert(suspect, {.host = host, .verdict = Verdict::undetermined});
  if (judgement.verdict < suspect->verdict) {
    suspect->verdict = judgement.verdict;
    suspect->reason = fmt::format("The host has {} of {}. {}", counted(count_episodes(on_host), "episode"), named_for,
                                  judgement.reason);
  }
  if (!suspect->cpu) suspect->cpu = judgement.cpu;
  suspect->episodes += count_episodes(on_host);
  for (const Cell* cell : on_host) {
    const std::string& id = cohort.population.clusters[cell->cluster].id;
    if (suspect->clusters.empty() || suspect->clusters.back() != id) suspect->clusters.push_back(id);
  }
  return judgement;
}

void judge(const Cohort& cohort, Index cluster, Study& result) {
  ClusterStudy& entry = result.clusters[cluster];
  std::optional<Judgement> of_host;
  for (const Finding& finding : entry.findings) {
    if (!finding.is_host()) continue;
    const Cells on_host = select(pointers_to(cohort.cells_of(cluster)), [&](const Cell& cell) {
      return cohort.population.hosts[cell.host] == finding.feature.value;
    });
    Judgement judgement = add_suspect(
        cohort, on_host, entry.cluster.mechanism.empty() ? "the selected crashes" : entry.cluster.mechanism, result);
    if (!of_host) of_host = std::move(judgement);
  }
  Judgement judgement = of_host ? *of_host : judge_cluster(cohort, cluster, entry.findings);
  entry.verdict = judgement.verdict;
  entry.reason = std::move(judgement.reason);
  if (entry.findings.empty()) say_why_no_finding(cohort, cluster, entry);
}

void study_clusters(Cohort& cohort, const StudyOptions& options, Study& result) {
  const auto count = static_cast<Index>(cohort.population.clusters.size());
  std::vector<std::vector<NamedHost>> hosts(count);
  for (Index cluster = 0; cluster < count; ++cluster) {
    if (cohort.is_studied(cluster)) hosts[cluster] = find_hosts(cohort, cluster, pointers_to(cohort.cells_of(cluster)));
    std::vector<Index> numbers(hosts[cluster].size());
    std::ranges::transform(hosts[cluster], numbers.begin(), &NamedHost::host);
    cohort.name_hosts(cluster, numbers);
  }
  ClusterSummarizer summarizer(cohort, options, result.axis);
  std::map<Index, Period> busy;
  for (Index cluster = 0; cluster < count; ++cluster) {
    const ClusterStudy& entry = result.clusters.emplace_back(summarizer.of(cluster));
    if (!entry.onset && !entry.end) continue;
    busy[cluster] = {entry.onset ? entry.onset->time : no_time,
                     entry.end ? entry.end->time : std::numeric_limits<Time>::max()};
  }

  find_causes(cohort, busy, [&](Index cluster, const std::vector<Cause>& causes) {
    result.clusters[cluster].findings = describe_findings(cohort, cluster, std::exchange(hosts[cluster], {}), causes);
  });
  for (Index cluster = 0; cluster < count; ++cluster) {
    if (!hosts[cluster].empty())
      result.clusters[cluster].findings = describe_findings(cohort, cluster, hosts[cluster], {});
    judge(cohort, cluster, result);
  }
  for (const NamedHost& named : hosts_with_many_rare_crashes(cohort)) {
    const Cells rare = select(pointers_to(cohort.population.cells), [&](const Cell& cell) {
      return cell.host == named.host && !cohort.is_studied(cell.cluster);
    });
    add_suspect(cohort, rare, "crashes that are rare anywhere else", result);
  }
  std::ranges::stable_sort(result.suspect_hosts, {}, &SuspectHost::verdict);
}

/// A mixture has the findings of its parts, and their verdict if they agree.
void add_whole(Mixture& mixture, std::vector<ClusterStudy>& entries) {
  ClusterStudy& whole = mixture.whole;
  std::set<Verdict> verdicts;
  for (std::size_t i = 0; i < whole.parts.size(); ++i) {
    ClusterStudy& part =
        *std::ranges::find(entries, whole.parts[i], [](const ClusterStudy& e) { return e.cluster.id; });
    part.parent = whole.cluster.id;
    part.defined_by = std::move(mixture.parts[i].defined_by);
    verdicts.insert(part.verdict);
    for (Finding finding : part.findings) {
      finding.part = part.cluster.id;
      whole.findings.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(whole.findings, std::greater(), &Finding::episodes);
  whole.verdict = verdicts.size() == 1 ? *verdicts.begin() : Verdict::undetermined;
  whole.reason =
      fmt::format("The cluster is a mixture of {} populations, which are studied separately.", whole.parts.size());
  if (whole.findings.empty()) whole.why_no_finding = "None of its parts has a finding.";
  entries.push_back(std::move(whole));
}

/// A fix that was never seen has the outcome `too-early`, so without a warning a mistyped name would go unnoticed.
void warn_of_unseen_fixes(const Population& population, const StudyOptions& options, Warnings& warnings) {
  for (const auto& [cluster, fix] : options.fixes) {
    if (!fix.in || find_feature(population, *fix.in)) continue;
    warnings.push_back(fmt::format("{}={}, the fix of cluster {}, has not been seen in the cases or the fleet",
                                   fix.in->name, fix.in->value, cluster));
  }
}

}  // namespace

Study study(Population population, StudyOptions options, Warnings& warnings) {
  warn_of_split_spellings(population, options.fleet, warnings);
  std::optional<Denominators> denominators;
  if (options.fleet) denominators = join_fleet(population, std::move(*options.fleet), options.selection, warnings);
  const Denominators* fleet = denominators && denominators->hours > 0 ? &*denominators : nullptr;
  warn_of_unseen_fixes(population, options, warnings);

  Study result{.fleet_hosts = fleet != nullptr ? fleet->hosts : 0};
  if (options.timelines) result.axis = time_axis(population);
  std::map<std::string, std::size_t> places;
  for (const Cluster& cluster : population.clusters) {
    result.cases += cluster.count;
    places.emplace(cluster.id, places.size());
  }
  std::vector<Mixture> mixtures = split_mixtures(population, fleet, options, result.axis);
  Cohort cohort(population, fleet);
  study_clusters(cohort, options, result);
  if (mixtures.empty()) return result;
  for (Mixture& mixture : mixtures) add_whole(mixture, result.clusters);
  std::ranges::sort(result.clusters, {}, [&](const ClusterStudy& entry) {
    return std::pair(places.at(entry.parent.empty() ? entry.cluster.id : entry.parent),
                     std::string_view(entry.cluster.id));
  });
  return result;
}

}  // namespace inquest
