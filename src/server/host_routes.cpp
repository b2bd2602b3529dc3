#include <algorithm>

#include "render/json/annotated_study_json.h"
#include "render/json/study_json.h"
#include "server/api.h"
#include "server/query.h"

namespace inquest {
namespace {

Reply list_hosts(StorePool& pool, const Request& request) {
  const Query query(request, {"limit", "offset"});
  const Selection selection = query.selection();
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
  const Query query(request, {"stale"});
  Selection selection = query.selection();
  // A suspect host is found by comparison with the other hosts, so the host filter is ignored here.
  std::erase_if(selection.labels, [](const auto& label) { return label.first == "host"; });
  HostHistory history;
  std::vector<HostSpan> spans;
  pool.read([&](Store& store) {
    history = host_history(store, host, selection, studies.machine());
    spans = store.host_spans({.since = selection.since, .until = selection.until, .labels = {{"host", host}}});
  });
  if (history.clusters.empty() && spans.empty()) {
    throw Refusal(404, fmt::format("no case or report comes from a host '{}'{}", host,
                                   selection.is_everything() ? "" : " under this filter"));
  }
  const auto annotated = studies.get(selection, query.allow_stale());
  const std::vector<SuspectHost>& suspects = annotated->study.suspect_hosts;
  const auto suspect = std::ranges::find(suspects, host, &SuspectHost::host);
  return json_reply([&](JsonWriter& json) {
    write_host_history(json, history);
    json.key("reports").objects(spans, [&](const HostSpan& span) { write_host_span(json, span); });
    if (suspect == suspects.end()) return json.key("suspect").null();
    json.key("suspect").object([&] { write_suspect(json, *suspect); });
  });
}

}  // namespace

std::vector<Route> host_routes(StorePool& store, StudyCache& studies) {
  return {
      {"GET", "/api/v1/hosts", Role::reader, [&](auto& request, auto&) { return list_hosts(store, request); }},
      {"GET", "/api/v1/hosts/{name}", Role::reader,
       [&](auto& request, auto& name) { return one_host(store, studies, request, name); }},
  };
}

}  // namespace inquest
