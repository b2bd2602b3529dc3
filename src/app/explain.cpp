#include "app/explain.h"

#include <algorithm>

#include "base/text.h"
#include "store/store.h"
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
  constexpr int max_moves = 32;
  std::optional<std::string> prefix = given;
  for (int moves = 0; prefix && moves < max_moves; ++moves) {
    std::vector<std::string> ids;
    for (const Cluster& cluster : population.clusters) {
      if (cluster.id.starts_with(*prefix)) ids.push_back(cluster.id);
    }
    if (ids.size() > 1) fail("'{}' starts the ids of {}; give more of it", given, list_in_words(ids, 3));
    if (ids.size() == 1) {
      if (moves > 0)
        warnings.push_back(fmt::format("cluster {} became {} when its cases were diagnosed again", given, ids.front()));
      return ids.front();
    }
    prefix = store.successor_of_cluster(*prefix);
  }
  fail("there is no cluster '{}'; `inquest clusters` lists them", given);
}

}  // namespace

std::vector<Cluster> list_clusters(Store& store, const Selection& selection, bool list_cases, Warnings& warnings) {
  Population population = store.population({.selection = selection, .list_cases = list_cases});
  warn_of_file_times(population, warnings);
  return std::move(population.clusters);
}

Study explain(Store& store, const ExplainOptions& options, Warnings& warnings) {
  const Population population = store.population({});
  const std::string wanted =
      options.cluster.empty() ? "" : resolve_cluster(store, population, options.cluster, warnings);
  warn_of_file_times(population, warnings);
  if (const auto hostless = std::count(population.hosts.begin() + 1, population.hosts.end(), ""); hostless > 0) {
    warnings.push_back(
        fmt::format("no `host` label on {}: each counts as a host of its own, so a bad host or a crash loop among them "
                    "cannot be seen",
                    counted(hostless, "case")));
  }
  Study result = study(population);
  if (options.timelines) result.axis = time_axis(population);
  std::span<const Cell> rest = population.cells;
  for (ClusterStudy& entry : result.clusters) {
    const auto size = std::find_if(rest.begin(), rest.end(), [&](const Cell& c) { return c.cluster != rest[0].cluster; }) - rest.begin();
    if (options.timelines) entry.timeline = timeline(population, rest.first(size), result.axis, 24);
    rest = rest.subspan(size);
    result.cases += entry.cluster.count;
  }
  if (!wanted.empty())
    std::erase_if(result.clusters, [&](const ClusterStudy& entry) { return entry.cluster.id != wanted; });
  return result;
}

HostHistory host_history(Store& store, const std::string& host, const Selection& /*selection*/) {
  Population population = store.population({});
  std::erase_if(population.cells, [&](const Cell& cell) { return population.hosts[cell.host] != host; });
  recount_clusters(population);
  HostHistory history{.host = host, .axis = time_axis(population)};
  std::span<const Cell> rest = population.cells;
  for (const Cluster& cluster : population.clusters) {
    const auto size = std::find_if(rest.begin(), rest.end(), [&](const Cell& c) { return c.cluster != rest[0].cluster; }) - rest.begin();
    history.clusters.emplace_back(cluster, timeline(population, rest.first(size), history.axis, 0));
    rest = rest.subspan(size);
  }
  return history;
}

Fix parse_fix(std::string_view text) {
  if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
    const std::string key = to_lower(trim(text.substr(0, equals)));
    const std::string value(trim(text.substr(equals + 1)));
    if (key.empty() || value.empty()) fail("'{}' is not KEY=VALUE", text);
    const auto kind = key == "module"           ? Feature::Kind::module
                      : key == "module_version" ? Feature::Kind::module_version
                                                : Feature::Kind::label;
    return {.in = Feature{kind, key, value}};
  }
  if (contains(text, "@")) return {.in = Feature{Feature::Kind::module_version, "module_version", std::string(text)}};
  try {
    return {.since = parse_time(text)};
  } catch (const Error& error) {
    fail("a fix is a time, KEY=VALUE or MODULE@VERSION: {}", error.what());
  }
}

}  // namespace inquest
