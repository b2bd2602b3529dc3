#pragma once

#include "model/location.h"
#include "render/json_writer.h"
#include "render/page.h"

namespace inquest {

void write_result(Page& page, const LocateResult& result);
void write_result(JsonWriter& json, const LocateResult& result);

}  // namespace inquest
