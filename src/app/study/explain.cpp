#include "app/study/explain.h"

#include <algorithm>

#include "app/study/fixes.h"
#include "app/study/inputs.h"
#include "base/text.h"
#include "store/id_lookup.h"
#include "store/store.h"
#include "study/time/timeline.h"

namespace inquest {
namespace {

std::string resolve_cluster(Store& store, const Population& population, const std::string& given, Warnings& warnings) {
  std::vector<std::string> selected;
  selected.reserve(population.clusters.size());
  for (const Cluster& cluster : population.clusters) selected.push_back(cluster.id);
  std::optional<std::string> id = find_selected_cluster(store, selected, given);
  if (!id) fail("there is no cluster '{}' among the selected cases; `inquest clusters` lists them", given);
  if (!id->starts_with(given))
    warnings.push_back(fmt::format("cluster {} became {} when its cases were diagnosed again", given, *id));
  return std::move(*id);
}

/// A filter can hide the episodes that came after a fix, or the order of builds. So a fix that seems to have held is
/// checked again on the whole store.
void recheck_fixes_unfiltered(Store& store, const ExplainOptions& options, const std::map<std::string, Fix>& fixes,
                              Study& study) {
  const auto seems_fixed = [](const ClusterStudy& entry) { return entry.fix && entry.fix->observed == 0; };
  if (options.setting.selection.is_everything() || std::ranges::none_of(study.clusters, seems_fixed)) return;
  StudyInputs all =
      read_inputs(store, {.fleet = options.setting.fleet, .machine = options.setting.machine}, options.where);
  const auto checks = check_fixes(std::move(all.population), {.setting = std::move(all.setting), .fixes = fixes});
  for (ClusterStudy& entry : study.clusters) {
    const auto check = checks.find(entry.cluster.id);
    if (!seems_fixed(entry) || check == checks.end() || check->second.observed == 0) continue;
    entry.fix = check->second;
    entry.fix->ignores_filter = true;
  }
}

/// Keeps a cluster with its parts, or one part, and the suspect hosts of those clusters.
void keep_only(const std::string& id, Study& study, Warnings& warnings) {
  const auto is_kept = [&](const std::string& other) { return other == id || other.starts_with(id + "."); };
  for (const ClusterStudy& entry : study.clusters) {
    if (is_kept(entry.cluster.id)) continue;
    for (const std::string& warning : entry.warnings) std::erase(warnings, warning);
  }
  std::erase_if(study.clusters, [&](const ClusterStudy& entry) { return !is_kept(entry.cluster.id); });
  study.overall.reset();
  study.is_of_one_cluster = true;
  std::erase_if(study.suspect_hosts,
                [&](const SuspectHost& host) { return std::ranges::none_of(host.clusters, is_kept); });
}

}  // namespace

std::vector<Cluster> list_clusters(Store& store, const Selection& selection, bool list_cases, Warnings& warnings) {
  Population population = store.population({.selection = selection, .list_cases = list_cases});
  warn_of_file_times(population, warnings);
  add_examples(store, population.clusters, std::identity());
  return std::move(population.clusters);
}

Study explain(Store& store, const ExplainOptions& options, Warnings& warnings) {
  if (!options.where.empty() && !options.cluster.empty())
    fail("give a cluster or --where, not both; the condition can say \"cluster LIKE '{}%'\"", options.cluster);
  StudyInputs input = read_inputs(store, options.setting, options.where);
  Population& population = input.population;

  std::string wanted;
  if (!options.where.empty()) {
    wanted = where_cluster_id;
  } else if (!options.cluster.empty()) {
    const std::size_t dot = std::min(options.cluster.find('.'), options.cluster.size());
    wanted = resolve_cluster(store, population, options.cluster.substr(0, dot), warnings) + options.cluster.substr(dot);
  }
  warn_of_file_times(population, warnings);
  warn_of_missing_hosts(population, warnings);
  if (!input.hosts_losing_cores.empty())
    warnings.push_back(
        fmt::format("on {}, kernel.core_pattern did not always lead to the collector, so crashes may be missing: {}",
                    counted(input.hosts_losing_cores.size(), "host"), list_in_words(input.hosts_losing_cores)));

  StudyOptions study_options{.setting = std::move(input.setting),
                             .fixes = noted_fixes(store, population),
                             .timelines = options.timelines,
                             .look_up_faults = fault_lookup(store)};
  for (const auto& [id, fix] : options.fixes) {
    if (id.empty() && wanted.empty()) fail("say which cluster was fixed: give its id, or --where");
    study_options.fixes[id.empty() ? wanted : id] = fix;
  }
  const std::map<std::string, Fix> fixes = study_options.fixes;
  Study result = study(std::move(population), std::move(study_options), warnings);
  if (!wanted.empty()) keep_only(wanted, result, warnings);
  recheck_fixes_unfiltered(store, options, fixes, result);
  if (result.clusters.empty() && !options.cluster.empty())
    fail("there is no cluster or part '{}' among the selected cases", options.cluster);
  if (result.clusters.empty() && !options.where.empty()) warnings.emplace_back("no case meets the condition");
  add_examples(store, result.clusters, &ClusterStudy::cluster);
  return result;
}

HostHistory host_history(Store& store, const std::string& host, const Selection& selection,
                         const std::string& machine) {
  constexpr std::uint64_t max_listed_cases = 200;
  Selection on_host = selection;
  std::erase_if(on_host.labels, [](const auto& label) { return label.first == "host"; });
  on_host.labels.emplace_back(machine.empty() ? "host" : machine, host);
  if (!machine.empty() && store.count_cases({.selection = on_host}) == 0) on_host.labels.back().first = "host";
  Population population = store.population({.selection = on_host});
  add_examples(store, population.clusters, std::identity());
  HostHistory history{.host = host, .axis = time_axis(population)};
  const std::vector<CaseSummary> latest = store.list_cases({.selection = on_host, .limit = max_listed_cases});
  if (!latest.empty()) history.labels = latest.front().circumstances.labels;
  for (Index index = 0; index < population.clusters.size(); ++index) {
    Cluster& cluster = population.clusters[index];
    auto& cases = cluster.cases.emplace();
    for (const CaseSummary& summary : latest) {
      if (summary.cluster == cluster.id)
        cases.push_back({summary.id, summary.circumstances.path, summary.circumstances.time});
    }
    const auto cells = std::ranges::equal_range(population.cells, index, {}, &Cell::cluster);
    history.clusters.emplace_back(std::move(cluster),
                                  timeline(population, {cells.begin(), cells.end()}, history.axis, 0));
  }
  return history;
}

}  // namespace inquest
