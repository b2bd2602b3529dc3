#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/results.h"
#include "study/study.h"

namespace inquest {

class Store;

struct ExplainOptions {
  /// If it has no fleet, the store's host reports provide one.
  Setting setting;
  /// An id, or its start: the result then holds that cluster alone, with its parts.
  std::string cluster;
  /// A condition on the `cases` view: the result then holds the cases that meet it, as one cluster.
  std::string where;
  /// By cluster id. The empty id stands for the cluster that `cluster` or `where` chooses.
  std::map<std::string, Fix> fixes;
  bool timelines = false;
};

std::vector<Cluster> list_clusters(Store& store, const Selection& selection, bool list_cases, Warnings& warnings);

Study explain(Store& store, const ExplainOptions& options, Warnings& warnings);

/// The result has no clusters if nothing crashed on the host. With a `machine` key, the host may be a value of it.
HostHistory host_history(Store& store, const std::string& host, const Selection& selection, const std::string& machine);

/// Reads a time, "KEY=VALUE" for a label, or "MODULE@VERSION".
Fix parse_fix(std::string_view text);

}  // namespace inquest
