#pragma once

#include "codec/json_writer.h"
#include "model/annotated_study.h"

namespace inquest {

/// These write the members of an object that the caller has opened. `host_maps` adds each timeline's `hosts`.
void write_annotated_study(JsonWriter& json, const AnnotatedStudy& annotated, bool host_maps);
void write_case_summary(JsonWriter& json, const CaseSummary& summary);
void write_host_span(JsonWriter& json, const HostSpan& span);

}  // namespace inquest
