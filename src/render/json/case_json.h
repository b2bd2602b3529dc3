#pragma once

#include "codec/json_writer.h"
#include "model/case.h"

namespace inquest {

void write_case(JsonWriter& json, const Case& shown, bool with_variables = false);

}  // namespace inquest
