#pragma once

#include "model/finding.h"
#include "render/json_writer.h"
#include "render/page.h"

namespace inquest {

void write_clusters(Page& page, const std::vector<Cluster>& clusters);
void write_clusters(JsonWriter& json, const std::vector<Cluster>& clusters);

/// `store_flag` is what to add to a suggested command so that it finds the same store.
void write_study(Page& page, const Study& study, const std::string& store_flag);
void write_study(JsonWriter& json, const Study& study);

/// A finding as one plain sentence, with its counts.
std::string finding_sentence(const Cluster& cluster, const Finding& finding);

}  // namespace inquest
