#include <algorithm>

#include "render/json/annotated_study_json.h"
#include "render/json/study_json.h"
#include "server/api.h"
#include "server/query.h"

namespace inquest {
namespace {

Reply list_hosts(StorePool& pool, StudyCache& studies, const Request& request) {
  const Query query(request, {"limit", "offset"});
  const Selection selection = studies.for_lists(query.selection());
  const std::size_t offset = query.count("offset", 0, INT32_MAX);
  const std::size_t limit = query.count("limit", 1000, 100'000);
  std::vector<HostSpan> spans;
  pool.read([&](Store& store) { spans = store.host_spans(selection); });
  std::vector<const HostSpan*> latest;
  for (const HostSpan& span : spans) {
    if (!latest.empty() && latest.back()->host == span.host) latest.pop_back();
    latest.push_back(&span);
  }
  const auto rest = std::span(latest).subspan(std::min(offset, latest.size()));
  return json_reply([&](JsonWriter& json) {
    json.key("total").integer(latest.size());
    json.key("hosts").objects(rest.first(std::min(limit, rest.size())),
                              [&](const HostSpan* span) { write_host_span(json, *span); });
  });
}

Reply one_host(StorePool& pool, StudyCache& studies, const Request& request, const std::string& host) {
  const Query query(request, {"stale", "limit"});
  const std::size_t limit = query.count("limit", SIZE_MAX, 1000);
  Selection selection = query.selection();
  // A suspect host is found by comparison with the other hosts, so the host filter is ignored here.
  std::erase_if(selection.labels, [](const auto& label) { return label.first == "host"; });
  const Selection listed = studies.for_lists(selection);
  HostHistory history;
  std::vector<HostSpan> spans;
  pool.read([&](Store& store) {
    history = host_history(store, host, listed, studies.setting().machine);
    spans = store.host_spans({.since = selection.since, .until = selection.until, .labels = {{"host", host}}});
  });
  if (history.clusters.empty() && spans.empty()) {
    throw Refusal(404, fmt::format("no case or report comes from a host '{}'{}", host,
                                   selection.is_everything() ? "" : " under this filter"));
  }
  const Freshness freshness = query.freshness();
  const std::shared_ptr<const Study> study =
      freshness == Freshness::any ? studies.peek(selection) : studies.get(selection, freshness).study;
  const auto suspects = study ? std::span(study->suspect_hosts) : std::span<const SuspectHost>();
  const auto suspect = std::ranges::find(suspects, host, &SuspectHost::host);
  return json_reply([&](JsonWriter& json) {
    std::uint64_t cases = 0;
    for (const auto& entry : history.clusters) cases += entry.first.count;
    json.key("case_count").integer(cases);
    json.key("cluster_count").integer(history.clusters.size());
    json.key("report_count").integer(spans.size());
    history.clusters.resize(std::min(history.clusters.size(), limit));
    write_host_history(json, history);
    json.key("reports").objects(std::span(spans).last(std::min(spans.size(), limit)),
                                [&](const HostSpan& span) { write_host_span(json, span); });
    json.key("studied").boolean(study != nullptr);
    if (suspect == suspects.end()) return json.key("suspect").null();
    json.key("suspect").object([&] { write_suspect(json, *suspect); });
  });
}

}  // namespace

std::vector<Route> host_routes(StorePool& store, StudyCache& studies) {
  return {
      {"GET", "/api/v1/hosts", Role::reader, [&](auto& request, auto&) { return list_hosts(store, studies, request); }},
      {"GET", "/api/v1/hosts/{name}", Role::reader,
       [&](auto& request, auto& name) { return one_host(store, studies, request, name); }},
  };
}

}  // namespace inquest
