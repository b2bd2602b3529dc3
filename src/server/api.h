#pragma once

#include "server/router.h"
#include "server/study_cache.h"

namespace inquest {

/// All routes except uploads, by subject. docs/api.md describes each.
std::vector<Route> cluster_routes(StorePool& store, StudyCache& studies);
std::vector<Route> triage_routes(StorePool& store, StudyCache& studies);
std::vector<Route> release_routes(StorePool& store, StudyCache& studies);
std::vector<Route> case_routes(StorePool& store, StudyCache& studies);
std::vector<Route> host_routes(StorePool& store, StudyCache& studies);
/// The health check and the metrics.
std::vector<Route> service_routes(StorePool& store, StudyCache& studies, Metrics& metrics, const Log& log);
/// The web page's files, and signing in and out.
std::vector<Route> page_routes(const StorePool& store, const Access& access);

}  // namespace inquest
