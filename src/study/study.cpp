#include "study/study.h"

#include <algorithm>

#include "base/text.h"
#include "study/findings.h"
#include "study/verdict.h"

namespace inquest {
namespace {

std::string why_no_finding(const Cohort& cohort, Index cluster, const std::vector<std::uint64_t>& episodes_by_program) {
  if (!cohort.is_studied(cluster)) return "It has too few episodes to study; three are needed.";
  const std::vector<bool> comparable = cohort.comparable_programs(cluster);
  std::uint64_t episodes = 0;
  for (Index program = 0; program < comparable.size(); ++program)
    episodes += comparable[program] ? episodes_by_program[program] : 0;
  if (episodes == cohort.population.clusters[cluster].episodes)
    return "There are no other crashes of this program to compare it with.";
  return "No host, label or module goes with it more than with the other crashes.";
}

void add_suspect(std::vector<SuspectHost>& suspects, const std::string& host, const Judgement& judgement,
                 const std::string& named_for) {
  const SuspectHost suspect{host, judgement.verdict, named_for + " " + judgement.reason};
  const auto known =
      std::find_if(suspects.begin(), suspects.end(), [&](const SuspectHost& other) { return other.host == host; });
  if (known == suspects.end()) {
    suspects.push_back(suspect);
  } else if (suspect.verdict < known->verdict) {
    *known = suspect;
  }
}

}  // namespace

Study study(const Population& population) {
  Cohort cohort(population);
  std::vector<std::vector<NamedHost>> hosts(population.clusters.size());
  for (Index cluster = 0; cluster < hosts.size(); ++cluster) {
    if (cohort.is_studied(cluster)) hosts[cluster] = name_hosts(cohort, cluster);
  }
  const std::vector<NamedHost> hosts_of_rare_crashes = hosts_with_many_rare_crashes(cohort);
  const std::vector<std::vector<Cause>> causes = find_causes(cohort);
  std::vector<std::uint64_t> episodes_by_program(population.names.size());
  for (const Cell& cell : population.cells) episodes_by_program[cell.program] += cell.episodes;

  Study result;
  for (Index cluster = 0; cluster < hosts.size(); ++cluster) {
    const Cluster& summary = population.clusters[cluster];
    std::vector<Finding> findings = describe_findings(cohort, cluster, hosts[cluster], causes[cluster]);
    for (const Finding& finding : findings) {
      if (!finding.is_host()) continue;
      const Cells on_host = on_host_named(cohort, pointers_to(cohort.cells_of(cluster)), finding.feature.value);
      add_suspect(result.suspect_hosts, finding.feature.value, judge_host(cohort, on_host, !finding.ties.empty()),
                  fmt::format("It has {} of {}.", counted(finding.episodes, "episode"), summary.mechanism));
    }
    Judgement judgement = judge_cluster(cohort, cluster, findings);
    std::string no_finding = findings.empty() ? why_no_finding(cohort, cluster, episodes_by_program) : "";
    result.clusters.push_back(
        {summary, judgement.verdict, std::move(judgement.reason), std::move(findings), std::move(no_finding)});
  }
  for (const NamedHost& named : hosts_of_rare_crashes) {
    const Cells rare = select(pointers_to(population.cells), [&](const Cell& cell) {
      return cell.host == named.host && !cohort.is_studied(cell.cluster);
    });
    add_suspect(
        result.suspect_hosts, population.hosts[named.host], judge_host(cohort, rare, false),
        fmt::format("It has {} of crashes that are rare anywhere else.", counted(count_episodes(rare), "episode")));
  }
  return result;
}

}  // namespace inquest
