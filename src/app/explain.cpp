#include "app/explain.h"

#include <algorithm>

#include "base/text.h"
#include "store/store.h"
#include "study/study.h"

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

std::vector<Cluster> list_clusters(const std::string& store, bool list_cases, Warnings& warnings) {
  Population population = open_store(store, StoreAccess::read)->population(list_cases);
  warn_of_file_times(population, warnings);
  return std::move(population.clusters);
}

Study explain(const std::string& store, const std::string& cluster, Warnings& warnings) {
  const std::unique_ptr<Store> cases = open_store(store, StoreAccess::read);
  const Population population = cases->population(false);
  const std::string wanted = cluster.empty() ? "" : resolve_cluster(*cases, population, cluster, warnings);
  warn_of_file_times(population, warnings);
  if (const auto hostless = std::count(population.hosts.begin(), population.hosts.end(), ""); hostless > 0) {
    warnings.push_back(
        fmt::format("no `host` label on {}: each counts as a host of its own, so a bad host or a crash loop among them "
                    "cannot be seen",
                    counted(hostless, "case")));
  }
  Study result = study(population);
  if (!wanted.empty())
    std::erase_if(result.clusters, [&](const ClusterStudy& entry) { return entry.cluster.id != wanted; });
  return result;
}

}  // namespace inquest
