#include "study/verdict.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "model/mechanism.h"
#include "study/findings.h"
#include "study/statistics.h"

namespace inquest {
namespace {

struct BusyCore {
  int cpu = 0;
  std::uint64_t episodes = 0;
};

/// The CPU core on which nearly all these episodes crashed, if neither chance nor pinning is likely to explain that.
std::optional<BusyCore> busy_core(const Cohort& cohort, const Cells& on_host) {
  std::map<int, std::uint64_t> here;
  std::set<Index> programs;
  double known = 0;
  for (const Cell* cell : on_host) {
    if (cell->cpu < 0) continue;
    here[cell->cpu] += cell->episodes;
    known += cell->episodes;
    programs.insert(cell->program);
  }
  const auto most = std::ranges::max_element(here, {}, [](const auto& entry) { return entry.second; });
  if (most == here.end() || static_cast<double>(most->second) < 0.8 * known) return std::nullopt;
  double others = 0;
  double others_on_core = 0;
  for (const Cell* cell : cohort.everything().sample) {
    if (cell->cpu < 0 || !programs.contains(cell->program) || std::ranges::binary_search(on_host, cell)) continue;
    others += cell->episodes;
    if (cell->cpu == most->first) others_on_core += cell->episodes;
  }
  // The first episode selects the core, so it is not counted as evidence.
  const double chance =
      binomial_tail(static_cast<double>(most->second - 1), known - 1, (others_on_core + 1) / (others + 1));
  return chance < 0.001 ? std::optional(BusyCore{most->first, most->second}) : std::nullopt;
}

/// A process that restarts into the same bug may well be pinned, or be woken on the core that it last used.
bool is_one_bug_looping(const Population& population, const Cells& on_host) {
  const Cluster& cluster = population.clusters[on_host.front()->cluster];
  return on_host.back()->cluster == on_host.front()->cluster && has_site(cluster) &&
         std::ranges::count(cluster.loops, population.hosts[on_host.front()->host], &CrashLoop::host) > 0;
}

}  // namespace

Judgement judge_host(const Cohort& cohort, const Cells& on_host) {
  const Population& population = cohort.population;
  const std::string& host = population.hosts[on_host.front()->host];
  const auto core = busy_core(cohort, on_host);
  Judgement judgement{.verdict = Verdict::host_specific, .cpu = core ? std::optional(core->cpu) : std::nullopt};
  const bool runs_elsewhere =
      crashes_elsewhere(cohort, on_host) || (cohort.fleet != nullptr && cohort.fleet->hosts > 1);
  if (!runs_elsewhere || !builds_only_on(cohort, on_host).empty()) {
    judgement.reason = fmt::format(
        "{} runs code that was seen on no other host, so the machine and that code cannot be told apart.", host);
    return judgement;
  }
  const auto mechanism_of = [&](const Cell* cell) -> std::string_view {
    return cell->physical_origin ? mechanisms::physical.at(*cell->physical_origin)
                                 : std::string_view(population.clusters[cell->cluster].mechanism);
  };
  const auto physical = std::ranges::find_if(on_host, is_physical, mechanism_of);
  std::vector<std::string> signs;
  if (physical != on_host.end())
    signs.push_back(fmt::format("faulty hardware can cause a {}", mechanism_of(*physical)));
  if (core && !is_one_bug_looping(population, on_host)) {
    signs.push_back(core->episodes == count_episodes(on_host)
                        ? fmt::format("every one of these crashes was on CPU {}", core->cpu)
                        : fmt::format("{} of these episodes were on CPU {}", with_commas(core->episodes), core->cpu));
  }
  if (signs.empty()) {
    judgement.reason =
        fmt::format("Nothing in the dumps points to hardware; look at the data, configuration and load of {}.", host);
    return judgement;
  }
  judgement.verdict = Verdict::hardware_suspected;
  judgement.reason =
      fmt::format("The same build runs elsewhere without this crash, and {}. Test {} before trusting it again.",
                  list_in_words(signs), host);
  return judgement;
}

Judgement judge_cluster(const Cohort& cohort, Index cluster, const std::vector<Finding>& findings) {
  const Cluster& summary = cohort.population.clusters[cluster];
  if (summary.count >= 3 && summary.hosts == 1 && summary.cases_without_host == 0) {
    return {Verdict::host_specific,
            fmt::format("All {} cases are on {}, though that is too little evidence to blame the host.",
                        with_commas(summary.count), cohort.population.hosts[cohort.cells_of(cluster).front().host])};
  }
  if (!summary.suspect_module.empty())
    return {Verdict::software, fmt::format("The evidence in the dumps points to {}.", summary.suspect_module)};
  if (std::any_of(findings.begin(), findings.end(), [&](const Finding& f) {
        return f.feature.is_code() || std::ranges::any_of(f.together_with, &Feature::is_code);
      })) {
    return {Verdict::software, "The crash is correlated with a module across several hosts."};
  }
  if (has_site(summary) && summary.hosts + summary.cases_without_host >= 3) {
    return {Verdict::software, summary.hosts >= 3 ? fmt::format("The same code fails in the same way on {}.",
                                                                counted(summary.hosts, "host"))
                                                  : "The same code fails in the same way each time."};
  }
  return {Verdict::undetermined, "Neither the dumps nor the population point to a host or to a piece of code."};
}

}  // namespace inquest
