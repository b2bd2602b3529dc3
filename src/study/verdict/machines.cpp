#include "study/verdict/machines.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "model/mechanism.h"
#include "study/model/findings.h"

namespace inquest {
namespace {

/// The clusters in which one machine stands out.
struct Signs {
  std::set<Index> clusters;
  /// Whether it is a finding of one of them, or has too many rare crashes.
  bool is_named = false;
  bool has_many_rare = false;
};

std::map<Index, Signs> collect_signs(const std::vector<Causes>& causes,
                                     const std::vector<OutlierHost>& with_rare_crashes) {
  std::map<Index, Signs> signs;
  for (Index cluster = 0; cluster < causes.size(); ++cluster) {
    for (const OutlierHost& outlier : causes[cluster].outliers) signs[outlier.host].clusters.insert(cluster);
    for (const Index host : causes[cluster].named_hosts) signs[host].is_named = true;
  }
  for (const OutlierHost& outlier : with_rare_crashes) signs[outlier.host].has_many_rare = true;
  return signs;
}

/// Whether the machine has a skew that is confined to the hosts named for it.
bool has_confined_skew(const Cohort& cohort, const std::vector<Causes>& causes, const Cells& cells,
                       const std::vector<FaultSite>& faults) {
  std::map<Index, std::uint64_t> skews;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (faults[i].mechanism == mechanisms::stack_pointer_skew) skews[cells[i]->cluster] += cells[i]->episodes;
  }
  return std::ranges::any_of(skews, [&](const auto& entry) {
    const std::vector<Index>& named = causes[entry.first].named_hosts;
    double on_named = 0;
    for (const Index host : named) on_named += static_cast<double>(count_episodes(cohort.cells_on(entry.first, host)));
    return entry.second >= thresholds::min_episodes && std::ranges::count(named, cells.front()->host) > 0 &&
           on_named >= thresholds::confined * static_cast<double>(cohort.population.clusters[entry.first].episodes);
  });
}

/// Whether most of the episodes are in clusters that logs made, and that have no site.
bool is_known_from_poor_logs(const Cohort& cohort, const Cells& cells) {
  std::uint64_t episodes = 0;
  for (const Cell* cell : cells) {
    const Cluster& cluster = cohort.population.clusters[cell->cluster];
    if (cluster.site.empty() && 2 * cluster.cases_from_logs > cluster.count) episodes += cell->episodes;
  }
  return 2 * episodes > count_episodes(cells);
}

std::string scatter_in_words(const Scatter& scatter) {
  std::vector<std::string> spread;
  if (scatter.programs > 1) spread.push_back(counted(scatter.programs, "program"));
  if (scatter.sites > 1) spread.push_back(counted(scatter.sites, "site"));
  if (scatter.bits > 1) spread.push_back(counted(scatter.bits, "flipped bit"));
  return fmt::format("its faults scatter over {}, as those of faulty hardware do", list_in_words(spread));
}

void judge(const Cohort& cohort, const Cells& cells, const Scatter& scatter, bool has_skew, MachineStory& story) {
  const std::string& host = story.suspect.host;
  story.suspect.cpu = scatter.core;
  const bool runs_elsewhere = cohort.crashes_elsewhere(cells) || (cohort.fleet != nullptr && cohort.fleet->hosts > 1);
  const bool has_own_code = !runs_elsewhere || !builds_only_on(cohort, cells).empty();
  // No one build can explain faults in unrelated programs.
  if (has_own_code && (!scatter.is_like_hardware || scatter.programs < thresholds::min_scatter_programs)) {
    story.evidence = fmt::format(
        "{} runs code that was seen on no other host, so the machine and that code cannot be told apart.", host);
    return;
  }
  std::vector<std::string> signs;
  if (scatter.is_like_hardware) signs.push_back(scatter_in_words(scatter));
  if (has_skew)
    signs.emplace_back(
        "faulty hardware can cause a stack-pointer-skew, while the same build runs elsewhere without one");
  if (signs.empty() && is_known_from_poor_logs(cohort, cells)) {
    story.evidence = fmt::format(
        "Its logs show damaged stacks or none, which cannot tell hardware from software; keep a core from {}.", host);
    return;
  }
  if (signs.empty()) {
    story.evidence = fmt::format("{}; look at the data, configuration and load of {}.",
                                 scatter.sites > 0 && scatter.sites < thresholds::min_scatter
                                     ? "The same fault repeats at the same place, as a bug in software does"
                                     : "Nothing in the dumps points to hardware",
                                 host);
    return;
  }
  if (scatter.core) signs.push_back(fmt::format("they are concentrated on CPU {}", *scatter.core));
  story.suspect.verdict = Verdict::hardware_suspected;
  story.evidence = fmt::format("{}. Test {} before trusting it again.", list_in_words(signs), host);
  story.evidence[0] = static_cast<char>(std::toupper(story.evidence[0]));
}

void tell(const Cohort& cohort, const Cells& cells, MachineStory& story) {
  SuspectHost& suspect = story.suspect;
  for (const Cell* cell : cells) story.episodes[cell->cluster] += cell->episodes;
  std::map<std::string_view, std::uint64_t> by_mechanism;
  for (const auto& [index, episodes] : story.episodes) {
    const Cluster& cluster = cohort.population.clusters[index];
    suspect.episodes += episodes;
    suspect.clusters.push_back(cluster.id);
    by_mechanism[cluster.mechanism.empty() ? std::string_view("the selected crashes") : cluster.mechanism] += episodes;
  }
  std::vector<std::pair<std::string_view, std::uint64_t>> commonest(by_mechanism.begin(), by_mechanism.end());
  std::ranges::stable_sort(commonest, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<std::string> mechanisms;
  mechanisms.reserve(commonest.size());
  for (const auto& [name, episodes] : commonest) mechanisms.emplace_back(name);
  suspect.reason =
      fmt::format("The host has {} of {}{}. {}", counted(suspect.episodes, "episode"), list_in_words(mechanisms, 3),
                  story.episodes.size() > 1
                      ? fmt::format(", in {} that are rare on other hosts", counted(story.episodes.size(), "cluster"))
                      : "",
                  story.evidence);
}

}  // namespace

std::vector<MachineStory> judge_machines(const Cohort& cohort, const std::vector<Causes>& causes,
                                         const std::vector<OutlierHost>& with_rare_crashes,
                                         const FaultLookup& look_up) {
  const std::map<Index, Signs> signs = collect_signs(causes, with_rare_crashes);
  // The rare crashes of a host count as evidence only if they are too many to be chance.
  std::map<Index, Cells> evidence;
  std::map<Index, Cells> chance;
  for (const Cell& cell : cohort.population.cells) {
    const auto own = signs.find(cell.host);
    if (own == signs.end()) continue;
    const bool rare = is_rare(cohort, cell.cluster);
    if (own->second.clusters.contains(cell.cluster) || (rare && own->second.has_many_rare)) {
      evidence[cell.host].push_back(&cell);
    } else if (rare) {
      chance[cell.host].push_back(&cell);
    }
  }
  Cells all;
  for (const auto& [host, cells] : evidence) all.insert(all.end(), cells.begin(), cells.end());
  const std::vector<FaultSite> all_faults = faults_of(cohort, all, look_up);

  std::vector<MachineStory> stories;
  auto next_fault = all_faults.begin();
  for (auto& [host, cells] : evidence) {
    const std::vector<FaultSite> faults(next_fault, next_fault + std::ssize(cells));
    next_fault += std::ssize(cells);
    const Signs& own = signs.at(host);
    const Scatter scatter = measure_scatter(cohort, cells, faults);
    // A host that only repeats a cluster or two is left to their `repeat_hosts`.
    if (!own.is_named && !own.has_many_rare && !scatter.is_like_hardware &&
        own.clusters.size() < thresholds::min_scatter)
      continue;
    MachineStory& story = stories.emplace_back(MachineStory{.suspect = {.host = cohort.population.hosts[host]}});
    judge(cohort, cells, scatter, has_confined_skew(cohort, causes, cells, faults), story);
    if (scatter.is_like_hardware) cells.insert(cells.end(), chance[host].begin(), chance[host].end());
    tell(cohort, cells, story);
  }
  std::ranges::stable_sort(stories, [](const MachineStory& a, const MachineStory& b) {
    return std::tie(a.suspect.verdict, b.suspect.episodes) < std::tie(b.suspect.verdict, a.suspect.episodes);
  });
  return stories;
}

}  // namespace inquest
