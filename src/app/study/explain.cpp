#include "app/study/explain.h"

#include <algorithm>

#include "app/study/fixes.h"
#include "app/study/fleet_reports.h"
#include "base/hash.h"
#include "base/text.h"
#include "store/id_lookup.h"
#include "store/store.h"
#include "study/fleet_join.h"
#include "study/study.h"
#include "study/timeline.h"

namespace inquest {
namespace {

void warn_of_file_times(const Population& population, Warnings& warnings) {
  if (population.cases_timed_by_file == 0) return;
  warnings.push_back(
      fmt::format("for {} the time is the dump's file time, which copying resets; episodes may be undercounted, so "
                  "give a `time` label",
                  counted(population.cases_timed_by_file, "case")));
}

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

CasesAndFleet read_with_fleet_file(Store& store, PopulationQuery query, const Fleet& fleet) {
  // Cases inherit labels from the fleet. The store cannot select by those, so the study does.
  std::erase_if(query.selection.labels, [&](const auto& label) { return fleet_has_label(fleet, label.first); });
  return {store.population(query), fleet};
}

void warn_of_missing_hosts(const Population& population, Warnings& warnings) {
  std::uint64_t hostless = 0;
  for (const Cluster& cluster : population.clusters) hostless += cluster.cases_without_host;
  if (hostless == 0) return;
  warnings.push_back(
      fmt::format("no `host` label on {}: each counts as a host of its own, so a bad host or a crash loop among them "
                  "cannot be seen",
                  counted(hostless, "case")));
}

/// Looks up the example case of each item's cluster, all in one query.
template <typename Items, typename ClusterOf>
void find_examples(Store& store, Items& items, const ClusterOf& cluster_of) {
  std::vector<std::uint64_t> hashes;
  hashes.reserve(items.size());
  for (auto& item : items) hashes.push_back(std::invoke(cluster_of, item).example_hash);
  if (hashes.empty()) return;
  std::map<std::uint64_t, CaseReference> references;
  for (const CaseReference& reference : store.case_references(hashes)) references[hash64(reference.id)] = reference;
  for (auto& item : items) {
    Cluster& cluster = std::invoke(cluster_of, item);
    cluster.example = references[cluster.example_hash];
  }
}

/// Keeps a cluster with its parts, or one part, and the suspect hosts of those clusters.
void keep_only(const std::string& id, Study& study) {
  const auto is_kept = [&](const std::string& other) { return other == id || other.starts_with(id + "."); };
  std::erase_if(study.clusters, [&](const ClusterStudy& entry) { return !is_kept(entry.cluster.id); });
  std::erase_if(study.suspect_hosts,
                [&](const SuspectHost& host) { return std::ranges::none_of(host.clusters, is_kept); });
}

}  // namespace

std::vector<Cluster> list_clusters(Store& store, const Selection& selection, bool list_cases, Warnings& warnings) {
  Population population = store.population({.selection = selection, .list_cases = list_cases});
  warn_of_file_times(population, warnings);
  find_examples(store, population.clusters, std::identity());
  return std::move(population.clusters);
}

Study explain(Store& store, const ExplainOptions& options, Warnings& warnings) {
  if (!options.where.empty() && !options.cluster.empty())
    fail("give a cluster or --where, not both; the condition can say \"cluster LIKE '{}%'\"", options.cluster);
  const PopulationQuery query{.selection = options.selection, .where = options.where};
  CasesAndFleet input =
      options.fleet ? read_with_fleet_file(store, query, *options.fleet) : read_with_host_reports(store, query);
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

  StudyOptions study_options{.fleet = std::move(input.fleet),
                             .selection = options.selection,
                             .fixes = noted_fixes(store, population),
                             .timelines = options.timelines};
  for (const auto& [id, fix] : options.fixes) {
    if (id.empty() && wanted.empty()) fail("say which cluster was fixed: give its id, or --where");
    study_options.fixes[id.empty() ? wanted : id] = fix;
  }
  Study result = study(std::move(population), std::move(study_options), warnings);
  if (!wanted.empty()) keep_only(wanted, result);
  if (result.clusters.empty() && !options.cluster.empty())
    fail("there is no cluster or part '{}' among the selected cases", options.cluster);
  if (result.clusters.empty() && !options.where.empty()) warnings.emplace_back("no case meets the condition");
  find_examples(store, result.clusters, &ClusterStudy::cluster);
  return result;
}

HostHistory host_history(Store& store, const std::string& host, const Selection& selection) {
  constexpr std::uint64_t max_listed_cases = 200;
  Selection on_host = selection;
  std::erase_if(on_host.labels, [](const auto& label) { return label.first == "host"; });
  on_host.labels.emplace_back("host", host);
  Population population = store.population({.selection = on_host});
  find_examples(store, population.clusters, std::identity());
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
