#include <algorithm>

#include "base/text.h"
#include "render/json/annotated_study_json.h"
#include "server/api.h"
#include "server/note_request.h"
#include "server/query.h"
#include "store/id_lookup.h"

namespace inquest {
namespace {

Reply study_reply(const AnnotatedStudy& annotated, bool host_maps) {
  return json_reply([&](JsonWriter& json) { write_annotated_study(json, annotated, host_maps); }, annotated.warnings);
}

template <typename Wanted>
AnnotatedStudy with_only_clusters(const AnnotatedStudy& all, const Wanted& wanted) {
  AnnotatedStudy some{.as_of = all.as_of,
                      .study = {.cases = all.study.cases,
                                .fleet_hosts = all.study.fleet_hosts,
                                .machine = all.study.machine,
                                .overall = all.study.overall,
                                .suspect_hosts = all.study.suspect_hosts,
                                .axis = all.study.axis},
                      .histories = all.histories,
                      .warnings = all.warnings};
  std::ranges::copy_if(all.study.clusters, std::back_inserter(some.study.clusters), wanted);
  return some;
}

const ClusterStudy* cluster_with_id(const Study& study, const std::string& id) {
  const auto found =
      std::ranges::find_if(study.clusters, [&](const ClusterStudy& one) { return one.cluster.id == id; });
  return found != study.clusters.end() ? &*found : nullptr;
}

/// Null if there is no such cluster. A part of a cluster is found only by its full id.
const ClusterStudy* find_cluster(StorePool& pool, const Study& study, const std::string& given) {
  if (const ClusterStudy* exact = cluster_with_id(study, given)) return exact;
  std::vector<std::string> selected;
  for (const ClusterStudy& entry : study.clusters) {
    if (entry.parent.empty()) selected.push_back(entry.cluster.id);
  }
  try {
    // Most requests need no connection to the store.
    std::optional<std::string> id = only_id_starting(selected, given);
    if (!id) pool.read([&](Store& store) { id = find_selected_cluster(store, selected, given); });
    return id ? cluster_with_id(study, *id) : nullptr;
  } catch (const AmbiguousId& error) {
    throw Refusal(400, error.what());
  }
}

/// The study, and the cluster in it.
std::pair<std::shared_ptr<const AnnotatedStudy>, const ClusterStudy*> study_with(StorePool& pool, StudyCache& studies,
                                                                                 const Selection& selection,
                                                                                 bool allow_stale,
                                                                                 const std::string& id) {
  auto annotated = studies.get(selection, allow_stale);
  const ClusterStudy* entry = find_cluster(pool, annotated->study, id);
  if (entry == nullptr && allow_stale) return study_with(pool, studies, selection, false, id);
  if (entry == nullptr)
    throw Refusal(404,
                  fmt::format("there is no cluster '{}'{}", id, selection.is_everything() ? "" : " under this filter"));
  return {std::move(annotated), entry};
}

Reply one_cluster(StorePool& pool, StudyCache& studies, const Request& request, const std::string& given) {
  const Query query(request, {"stale"});
  const auto [all, found] = study_with(pool, studies, query.selection(), query.allow_stale(), given);
  const std::string& id = found->cluster.id;
  const std::string& parent = found->parent;
  AnnotatedStudy one = with_only_clusters(*all, [&](const ClusterStudy& entry) {
    return entry.cluster.id == id || entry.parent == id || entry.cluster.id == parent;
  });
  one.study.overall.reset();
  std::ranges::stable_partition(one.study.clusters, [&](const ClusterStudy& entry) { return entry.cluster.id == id; });
  if (!id.starts_with(given))
    one.warnings.push_back(fmt::format("cluster {} became {} when its cases were diagnosed again", given, id));
  return study_reply(one, true);
}

Reply findings(StudyCache& studies, const Request& request) {
  const Query query(request, {"stale"});
  AnnotatedStudy found = with_only_clusters(*studies.get(query.selection(), query.allow_stale()),
                                            [](const ClusterStudy& entry) { return !entry.findings.empty(); });
  found.study.axis.reset();
  for (ClusterStudy& entry : found.study.clusters) entry.timeline.reset();
  return study_reply(found, false);
}

Reply add_note(StorePool& pool, StudyCache& studies, const Request& request, const std::string& given) {
  ClusterNote note = read_note(request);
  const auto [annotated, entry] = study_with(pool, studies, {}, true, given);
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

}  // namespace

std::vector<Route> cluster_routes(StorePool& store, StudyCache& studies) {
  return {
      {"GET", "/api/v1/clusters", Role::reader,
       [&](const Request& request, const std::string&) {
         const Query query(request, {"stale"});
         return study_reply(*studies.get(query.selection(), query.allow_stale()), false);
       }},
      {"GET", "/api/v1/findings", Role::reader, [&](auto& request, auto&) { return findings(studies, request); }},
      {"POST", "/api/v1/clusters/{id}/notes", Role::reader,
       [&](auto& request, auto& id) { return add_note(store, studies, request, id); }},
      {"GET", "/api/v1/clusters/{id}", Role::reader,
       [&](auto& request, auto& id) { return one_cluster(store, studies, request, id); }},
  };
}

}  // namespace inquest
