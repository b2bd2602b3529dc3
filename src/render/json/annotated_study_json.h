#pragma once

#include "codec/json_writer.h"
#include "model/annotated_study.h"
#include "model/search.h"

namespace inquest {

/// These write the members of an object that the caller has opened. `host_maps` adds each timeline's `hosts`.
void write_annotated_study(JsonWriter& json, const AnnotatedStudy& annotated, bool host_maps,
                           std::size_t max_notes = SIZE_MAX);
/// What that adds to a study, with each cluster's latest notes.
void write_annotations(JsonWriter& json, const AnnotatedStudy& annotated, std::size_t max_notes);
void write_search(JsonWriter& json, const SearchResult& result);
void write_case_summary(JsonWriter& json, const CaseSummary& summary);
void write_host_span(JsonWriter& json, const HostSpan& span);

}  // namespace inquest
