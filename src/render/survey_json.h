#pragma once

#include "model/survey.h"
#include "render/json_writer.h"

namespace inquest {

/// These write the members of an object that the caller has opened. `host_maps` adds each timeline's `hosts`.
void write_survey(JsonWriter& json, const Survey& survey, bool host_maps);
void write_case_summary(JsonWriter& json, const CaseSummary& summary);
void write_host_span(JsonWriter& json, const HostSpan& span);

}  // namespace inquest
