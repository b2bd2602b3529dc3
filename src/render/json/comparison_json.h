#pragma once

#include "codec/json_writer.h"
#include "model/comparison.h"

namespace inquest {

/// Writes the members of an object that the caller has opened.
void write_comparison(JsonWriter& json, const ReleaseComparison& comparison, std::size_t max_listed = SIZE_MAX);

}  // namespace inquest
