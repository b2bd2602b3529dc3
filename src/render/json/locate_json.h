#pragma once

#include "codec/json_writer.h"
#include "model/locate_result.h"

namespace inquest {

void write_result(JsonWriter& json, const LocateResult& result);

}  // namespace inquest
