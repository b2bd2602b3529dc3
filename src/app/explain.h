#pragma once

#include <string>
#include <vector>

#include "model/finding.h"
#include "model/results.h"

namespace inquest {

std::vector<Cluster> list_clusters(const std::string& store, bool list_cases, Warnings& warnings);

/// Studies the whole store. If `cluster` (an id, or its start) is given, the result holds that cluster alone.
Study explain(const std::string& store, const std::string& cluster, Warnings& warnings);

}  // namespace inquest
