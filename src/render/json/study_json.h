#pragma once

#include <functional>
#include <vector>

#include "codec/json_writer.h"
#include "model/finding.h"
#include "render/shared/conclusions.h"

namespace inquest {

void write_clusters(JsonWriter& json, const std::vector<Cluster>& clusters);

/// These write the members of an object that the caller has opened. `host_maps` adds each timeline's `hosts` and
/// `builds`.
void write_study(JsonWriter& json, const Study& study, const ClusterHistories& histories, bool host_maps = true);
void write_conclusion(JsonWriter& json, const Conclusion& conclusion);
/// All but the conclusions.
void write_study_body(JsonWriter& json, const Study& study, const std::function<bool(const Cluster&)>& has_host_map);
void write_cluster_study(JsonWriter& json, const ClusterStudy& entry, bool host_map = true);
void write_suspect(JsonWriter& json, const SuspectHost& suspect);
void write_host_history(JsonWriter& json, const HostHistory& history);

}  // namespace inquest
