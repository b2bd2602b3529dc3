#pragma once

#include "codec/json_writer.h"
#include "model/case.h"
#include "model/results.h"

namespace inquest {

void write_case(JsonWriter& json, const Case& shown, bool with_variables = false);
void write_source_excerpt(JsonWriter& json, const std::optional<SourceExcerpt>& source);

}  // namespace inquest
