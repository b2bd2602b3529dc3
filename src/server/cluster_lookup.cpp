#include "server/cluster_lookup.h"

#include <algorithm>
#include "store/id_lookup.h"

namespace inquest {
namespace {

const ClusterStudy* cluster_with_id(const Study& study, const std::string& id) {
  const auto found =
      std::ranges::find_if(study.clusters, [&](const ClusterStudy& one) { return one.cluster.id == id; });
  return found != study.clusters.end() ? &*found : nullptr;
}

/// Null if there is no such cluster. A part of a cluster is found only by its full id.
const ClusterStudy* find_in(StorePool& pool, const Study& study, const std::string& given) {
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

}  // namespace

StudiedCluster find_cluster(StorePool& pool, StudyCache& studies, const Selection& selection, Freshness freshness,
                            const std::string& given) {
  const AnnotatedStudy annotated = studies.get(selection, freshness);
  if (const ClusterStudy* entry = find_in(pool, *annotated.study, given)) return {annotated, entry};
  if (annotated.is_outdated) return find_cluster(pool, studies, selection, Freshness::current, given);
  throw Refusal(
      404, fmt::format("there is no cluster '{}'{}", given, selection.is_everything() ? "" : " under this filter"));
}

}  // namespace inquest
