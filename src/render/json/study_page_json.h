#pragma once

#include <functional>
#include "codec/json_writer.h"
#include "render/shared/study_page.h"

namespace inquest {

/// Writes the members of an annotated study that lists the page's clusters. Its conclusions and its `overview` are of
/// the whole study.
void write_study_page(JsonWriter& json, const StudyPage& page, const std::function<bool(const Cluster&)>& has_host_map,
                      std::size_t max_notes);

}  // namespace inquest
