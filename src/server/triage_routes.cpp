#include <ctime>

#include "app/clusters/regroup.h"
#include "render/shared/study_words.h"
#include "server/api.h"
#include "server/cluster_lookup.h"
#include "server/json_body.h"
#include "server/note_request.h"
#include "store/id_lookup.h"

namespace inquest {
namespace {

Reply add_note(StorePool& pool, StudyCache& studies, const Request& request, const std::string& given) {
  ClusterNote note = read_note(request);
  const auto [annotated, entry] = find_cluster(pool, studies, {}, Freshness::any, given);
  // A part exists only in one study, so its notes are stored on the parent cluster.
  note.cluster = entry->parent.empty() ? entry->cluster.id : entry->parent;
  pool.write([&](Store& store) { store.add_note(note); });
  Reply reply = json_reply([&](JsonWriter& json) {
    json.key("cluster").string(note.cluster);
    json.key("time").time(note.time);
  });
  reply.status = 201;
  return reply;
}

/// The study may be older than a merge, so this asks the store.
CaseSummary newest_case_of(Store& store, const std::string& given) {
  try {
    const std::optional<std::string> id = find_selected_cluster(store, store.cluster_ids(), given);
    for (CaseSummary& one : id ? store.list_cases({.cluster = *id, .limit = 1}) : std::vector<CaseSummary>())
      return std::move(one);
  } catch (const AmbiguousId& error) {
    throw Refusal(400, error.what());
  }
  throw Refusal(404, fmt::format("there is no cluster '{}'", given));
}

Reply merge(StorePool& pool, const Request& request, const std::string& given) {
  const JsonBody body(request, {"into", "author"});
  const std::string into = body.text("into").value_or("");
  if (into.empty()) throw Refusal(400, "`into` must name the cluster that takes the cases");
  ClusterNote note{.time = std::time(nullptr), .author = body.text("author").value_or("")};
  std::uint64_t moved = 0;
  pool.write_at_length([&](Store& store) {
    const CaseSummary source = newest_case_of(store, given), target = newest_case_of(store, into);
    if (source.cluster == target.cluster) throw Refusal(400, "a cluster cannot be merged into itself");
    ClusterHistories before = store.cluster_histories();
    moved = merge_clusters(store, target.cluster, {source.cluster}).moved;
    note.cluster = target.cluster;
    note.text = fmt::format("Merged cluster {}, {}, into this one.", source.cluster,
                            cluster_title({source.cluster, source.mechanism, source.site}));
    // Notes follow the cases, but must not close an open bug or take it from its assignee.
    const ClusterHistory &own = before[target.cluster], &other = before[source.cluster];
    if (own.status == ClusterStatus::open && other.status != ClusterStatus::open) note.status = ClusterStatus::open;
    if (!own.assignee.empty() && !other.notes.empty()) note.assignee = own.assignee;
    store.add_note(note);
  });
  return json_reply([&](JsonWriter& json) {
    json.key("cluster").string(note.cluster);
    json.key("moved").integer(moved);
  });
}

}  // namespace

std::vector<Route> triage_routes(StorePool& store, StudyCache& studies) {
  return {
      {"POST", "/api/v1/clusters/{id}/notes", Role::reader,
       [&](auto& request, auto& id) { return add_note(store, studies, request, id); }},
      {"POST", "/api/v1/clusters/{id}/merge", Role::reader,
       [&](auto& request, auto& id) { return merge(store, request, id); }},
  };
}

}  // namespace inquest
