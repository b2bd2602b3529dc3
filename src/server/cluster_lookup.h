#pragma once

#include "server/study_cache.h"

namespace inquest {

struct StudiedCluster {
  AnnotatedStudy annotated;
  /// It points into that study.
  const ClusterStudy* entry = nullptr;
};

/// Takes the start of an id, or a part's full id. A cluster that is newer than the cached study gets a new study. An
/// unknown or ambiguous id causes a Refusal.
StudiedCluster find_cluster(StorePool& pool, StudyCache& studies, const Selection& selection, Freshness freshness,
                            const std::string& given);

}  // namespace inquest
