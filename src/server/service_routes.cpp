#include "render/shared/conclusions.h"
#include "server/api.h"

namespace inquest {
namespace {

/// This route needs no token, so the cause of a failure goes only to the log.
Reply health(StorePool& store, const Log& log) {
  const char* problem = "the store is not responding";
  try {
    store.revision();
    problem = "uploads cannot be stored; the disk may be full";
    store.check_writable();
  } catch (const Error& error) {
    log(error.what());
    throw Refusal(503, problem, {{"Retry-After", "5"}});
  }
  return json_reply([](JsonWriter& json) { json.key("status").string("ok"); });
}

/// The counters matter most when the store is down, so a store failure only sets `store_up` to 0.
Reply scrape(StudyCache& studies, Metrics& metrics) {
  try {
    if (const std::shared_ptr<const Study> study = studies.peek({})) {
      metrics.set(Metric::cases, static_cast<double>(study->cases));
      metrics.set(Metric::clusters, static_cast<double>(outermost_clusters(*study).size()));
      metrics.set(Metric::suspect_hosts, static_cast<double>(study->suspect_hosts.size()));
    }
    metrics.set(Metric::store_up, 1);
  } catch (const Error&) {
    metrics.set(Metric::store_up, 0);
  }
  return {.type = "text/plain; version=0.0.4", .body = metrics.text()};
}

}  // namespace

std::vector<Route> service_routes(StorePool& store, StudyCache& studies, Metrics& metrics, const Log& log) {
  return {
      {"GET", "/healthz", Role::anyone, [&](auto&, auto&) { return health(store, log); }},
      {"GET", "/metrics", Role::reader, [&](auto&, auto&) { return scrape(studies, metrics); }},
  };
}

}  // namespace inquest
