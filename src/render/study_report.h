#pragma once

#include "codec/json_writer.h"
#include "model/finding.h"
#include "render/text/terminal_text.h"

namespace inquest {

void write_clusters(TerminalText& out, const std::vector<Cluster>& clusters);
void write_clusters(JsonWriter& json, const std::vector<Cluster>& clusters);

/// `store_flag` is what to add to a suggested command so that it finds the same store.
void write_study(TerminalText& out, const Study& study, const std::string& store_flag);

/// These write the members of an object that the caller has opened. `host_maps` adds each timeline's `hosts`.
void write_study(JsonWriter& json, const Study& study, bool host_maps = true);
void write_cluster_study(JsonWriter& json, const ClusterStudy& entry, bool host_map = true);
void write_suspect(JsonWriter& json, const SuspectHost& suspect);
void write_host_history(JsonWriter& json, const HostHistory& history);

}  // namespace inquest
