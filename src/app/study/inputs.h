#pragma once

#include <optional>
#include <string>

#include "model/population.h"
#include "model/results.h"
#include "study/study.h"

namespace inquest {

class Store;

struct StudyInputs {
  Population population;
  Setting setting;
  std::vector<std::string> hosts_losing_cores;
};

/// Reads the selected cases. Without a fleet in `setting`, the store's host reports provide one. `kept_keys` are the
/// labels of which even one case must be seen.
StudyInputs read_inputs(Store& store, Setting setting, const std::string& where = {},
                        std::vector<std::string> kept_keys = {});

void warn_of_file_times(const Population& population, Warnings& warnings);
void warn_of_missing_hosts(const Population& population, Warnings& warnings);

/// Reads the sites and flipped bits of some of the store's cases.
FaultLookup fault_lookup(Store& store);

/// By hash, the case that each of `example_hashes` stands for.
std::map<std::uint64_t, CaseReference> find_examples(Store& store, std::span<const std::uint64_t> example_hashes);

/// Sets the `example` of each item's cluster, all in one query.
template <typename Items, typename ClusterOf>
void add_examples(Store& store, Items& items, const ClusterOf& cluster_of) {
  std::vector<std::uint64_t> hashes;
  hashes.reserve(items.size());
  for (auto& item : items) hashes.push_back(std::invoke(cluster_of, item).example_hash);
  std::map<std::uint64_t, CaseReference> references = find_examples(store, hashes);
  for (auto& item : items) {
    Cluster& cluster = std::invoke(cluster_of, item);
    cluster.example = references[cluster.example_hash];
  }
}

}  // namespace inquest
