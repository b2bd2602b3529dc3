#include "study/verdict/verdict.h"

#include <algorithm>

#include "base/text.h"
#include "model/mechanism.h"
#include "study/model/findings.h"

namespace inquest {
namespace {

struct Judgement {
  Verdict verdict = Verdict::undetermined;
  std::string reason;
};

/// A suspect machine, and its episodes in one cluster.
using Share = std::pair<const MachineStory*, std::uint64_t>;

bool is_bulk(std::uint64_t episodes, const Cluster& cluster) {
  return static_cast<double>(episodes) > thresholds::bulk * static_cast<double>(cluster.episodes);
}

std::optional<Judgement> judge_by_machines(const Cluster& cluster, const std::vector<Share>& shares) {
  std::uint64_t on_suspects = 0;
  std::uint64_t on_faulty = 0;
  for (const auto& [story, episodes] : shares) {
    on_suspects += episodes;
    on_faulty += story->suspect.verdict == Verdict::hardware_suspected ? episodes : 0;
  }
  if (!is_bulk(on_suspects, cluster)) return std::nullopt;
  const Verdict verdict = is_bulk(on_faulty, cluster) ? Verdict::hardware_suspected : Verdict::host_specific;
  const MachineStory& story = *std::ranges::max(shares, {}, [&](const Share& s) {
                                 return std::pair(s.first->suspect.verdict == verdict, s.second);
                               }).first;
  if (story.episodes.size() == 1) return Judgement{verdict, story.evidence};
  return Judgement{verdict, fmt::format("This is one of {} that {} has and other hosts seldom do. {}",
                                        counted(story.episodes.size(), "cluster"), story.suspect.host, story.evidence)};
}

Judgement judge_by_code(const Cohort& cohort, Index index, const std::vector<Finding>& findings) {
  const Cluster& cluster = cohort.population.clusters[index];
  if (cluster.count >= thresholds::min_episodes && cluster.hosts == 1 && cluster.cases_without_host == 0) {
    return {Verdict::host_specific,
            fmt::format("All {} cases are on {}, though that is too little evidence to blame the host.",
                        with_commas(cluster.count), cohort.population.hosts[cohort.cells_of(index).front().host])};
  }
  if (!cluster.suspect_module.empty())
    return {Verdict::software, fmt::format("The evidence in the dumps points to {}.", cluster.suspect_module)};
  const auto is_code = [](const Feature& feature) { return feature.is_code() || is_build(feature); };
  std::uint64_t from_code = 0;
  for (const Finding& finding : findings) {
    if (!finding.is_host() && (is_code(finding.feature) || std::ranges::any_of(finding.together_with, is_code)))
      from_code += finding.excess_episodes;
  }
  if (is_bulk(from_code, cluster))
    return {Verdict::software, "Most of its episodes go with a module or a build, across several hosts."};
  if (!cluster.mechanism.empty() && !is_own_mechanism(cluster.mechanism)) {
    return {Verdict::undetermined, fmt::format("The mechanism '{}' is not one of inquest's, so it cannot say whether "
                                               "hardware or software is at fault.",
                                               cluster.mechanism)};
  }
  if (2 * cluster.damaged_stacks > cluster.count && cluster.mechanism != mechanisms::stack_smash) {
    return {Verdict::undetermined,
            "Most of its cases are logs of damaged stacks, which look the same whether software or hardware did the "
            "damage. A core would tell."};
  }
  if (has_site(cluster) && cluster.hosts + cluster.cases_without_host >= thresholds::min_hosts) {
    return {Verdict::software,
            cluster.hosts >= thresholds::min_hosts
                ? fmt::format("The same code fails in the same way on {}.", counted(cluster.hosts, "host"))
                : "The same code fails in the same way each time."};
  }
  return {Verdict::undetermined, "Neither the dumps nor the population point to a host or to a piece of code."};
}

void say_why_no_finding(const Controls& controls, Index cluster, bool is_in_a_story, ClusterStudy& entry) {
  const Cohort& cohort = controls.cohort;
  if (!cohort.is_studied(cluster)) {
    entry.why_no_finding = "The cluster has too few episodes to study; three are needed.";
    return;
  }
  if (is_in_a_story) {
    entry.why_no_finding = "The cluster is too small to name its host alone.";
    return;
  }
  const std::vector<Index>& programs = cohort.programs_of(cluster);
  const bool has_others = std::ranges::any_of(cohort.by_program(), [&](const auto& program) {
    return (programs.empty() || std::ranges::binary_search(programs, program.first)) &&
           (program.second.front()->cluster != cluster || program.second.back()->cluster != cluster);
  });
  if (has_others) {
    entry.why_no_finding = "No host, label, module or build clearly raises the rate of this cluster.";
    return;
  }
  entry.shared = shared_by_all(cohort, cluster);
  entry.why_no_finding =
      cohort.fleet != nullptr && !cohort.fleet->trusted.empty()
          ? "No host or label has more of these crashes than its hours in the fleet explain. For modules there is "
            "nothing to compare with: this program has no other crashes."
          : "There is nothing to compare with: this program has no other crashes, and no fleet labels are known.";
}

}  // namespace

void judge_clusters(const Controls& controls, const std::vector<MachineStory>& machines,
                    std::vector<ClusterStudy>& clusters) {
  std::vector<std::vector<Share>> shares(clusters.size());
  for (const MachineStory& story : machines) {
    for (const auto& [cluster, episodes] : story.episodes) shares[cluster].emplace_back(&story, episodes);
  }
  for (Index cluster = 0; cluster < clusters.size(); ++cluster) {
    ClusterStudy& entry = clusters[cluster];
    const std::optional<Judgement> of_machines = judge_by_machines(entry.cluster, shares[cluster]);
    Judgement judgement = of_machines ? *of_machines : judge_by_code(controls.cohort, cluster, entry.findings);
    entry.verdict = judgement.verdict;
    entry.reason = std::move(judgement.reason);
    if (entry.findings.empty()) say_why_no_finding(controls, cluster, of_machines.has_value(), entry);
  }
}

}  // namespace inquest
