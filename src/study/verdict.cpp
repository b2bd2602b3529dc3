#include "study/verdict.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "model/mechanism.h"

namespace inquest {
namespace {

/// The one CPU core on which all these episodes ended, if chance or pinning would hardly put them there.
std::optional<int> single_core(const Cohort& cohort, const Cells& on_host) {
  const Cell& first = *on_host.front();
  if (first.cpu < 0 ||
      std::any_of(on_host.begin(), on_host.end(), [&](const Cell* cell) { return cell->cpu != first.cpu; }))
    return std::nullopt;
  double others = 0;
  double others_on_core = 0;
  for (const Cell& cell : cohort.population.cells) {
    if (cell.program != first.program || cell.cpu < 0 || std::binary_search(on_host.begin(), on_host.end(), &cell))
      continue;
    others += cell.episodes;
    if (cell.cpu == first.cpu) others_on_core += cell.episodes;
  }
  const double chance = std::pow((others_on_core + 1) / (others + 1), static_cast<double>(count_episodes(on_host) - 1));
  return chance < 0.001 ? std::optional(first.cpu) : std::nullopt;
}

bool runs_elsewhere(const Cohort& cohort, const Cells& on_host) {
  std::set<Index> programs;
  for (const Cell* cell : on_host) programs.insert(cell->program);
  const auto& cells = cohort.population.cells;
  return std::any_of(cells.begin(), cells.end(), [&](const Cell& cell) {
    return cell.host != on_host.front()->host && !cohort.population.hosts[cell.host].empty() &&
           programs.contains(cell.program);
  });
}

}  // namespace

Cells on_host_named(const Cohort& cohort, const Cells& cells, const std::string& host) {
  return select(cells, [&](const Cell& cell) { return cohort.population.hosts[cell.host] == host; });
}

Judgement judge_host(const Cohort& cohort, const Cells& on_host, bool has_build_of_its_own) {
  const Population& population = cohort.population;
  const std::string& host = population.hosts[on_host.front()->host];
  if (has_build_of_its_own || !runs_elsewhere(cohort, on_host)) {
    return {
        Verdict::host_specific,
        fmt::format("{} runs code that was seen on no other host, so the machine and that code cannot be told apart.",
                    host)};
  }
  const auto physical = std::find_if(on_host.begin(), on_host.end(), [&](const Cell* cell) {
    return is_physical(population.clusters[cell->cluster].mechanism);
  });
  const auto core = single_core(cohort, on_host);
  std::vector<std::string> signs;
  if (physical != on_host.end())
    signs.push_back(fmt::format("faulty hardware can cause a {}", population.clusters[(*physical)->cluster].mechanism));
  if (core) signs.push_back(fmt::format("every one of these crashes was on CPU {}", *core));
  if (signs.empty()) {
    return {
        Verdict::host_specific,
        fmt::format("Nothing in the dumps points at hardware; look at the data, configuration and load of {}.", host)};
  }
  return {Verdict::hardware_suspected,
          fmt::format("The same build runs elsewhere without it, and {}. Test {} before trusting it again.",
                      list_in_words(signs), host)};
}

Judgement judge_cluster(const Cohort& cohort, Index cluster, const std::vector<Finding>& findings) {
  const Cluster& summary = cohort.population.clusters[cluster];
  const auto host =
      std::find_if(findings.begin(), findings.end(), [](const Finding& finding) { return finding.is_host(); });
  if (host != findings.end()) {
    return judge_host(cohort, on_host_named(cohort, pointers_to(cohort.cells_of(cluster)), host->feature.value),
                      !host->ties.empty());
  }
  if (summary.count >= 3 && summary.hosts == 1 && summary.cases_without_host == 0) {
    return {Verdict::host_specific,
            fmt::format("All {} cases are on {}, though that is too little evidence to blame the host.",
                        with_commas(summary.count), cohort.population.hosts[cohort.cells_of(cluster).front().host])};
  }
  if (!summary.suspect_module.empty())
    return {Verdict::software, fmt::format("The evidence in the dumps points at {}.", summary.suspect_module)};
  const auto is_module = [](const Feature& feature) { return feature.kind != Feature::Kind::label; };
  if (std::any_of(findings.begin(), findings.end(), [&](const Finding& f) {
        return is_module(f.feature) || std::any_of(f.together_with.begin(), f.together_with.end(), is_module);
      })) {
    return {Verdict::software, "It follows a module from host to host."};
  }
  if (is_local(summary.mechanism) && summary.hosts + summary.cases_without_host >= 3) {
    return {Verdict::software, summary.hosts >= 3 ? fmt::format("The same code fails in the same way on {}.",
                                                                counted(summary.hosts, "host"))
                                                  : "The same code fails in the same way each time."};
  }
  return {Verdict::undetermined, "Neither the dumps nor the population point at a host or at a piece of code."};
}

}  // namespace inquest
