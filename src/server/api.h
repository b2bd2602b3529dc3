#pragma once

#include "server/router.h"
#include "server/study_cache.h"

namespace inquest {

/// All routes except uploads, by subject. docs/api.md describes each.
std::vector<Route> cluster_routes(StorePool& store, StudyCache& studies);
std::vector<Route> case_routes(StorePool& store);
std::vector<Route> host_routes(StorePool& store, StudyCache& studies);
/// The health check, the metrics and the web page's files.
std::vector<Route> service_routes(StorePool& store, StudyCache& studies, Metrics& metrics, const Log& log);

}  // namespace inquest
