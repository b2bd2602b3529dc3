#pragma once

#include "codec/json_writer.h"
#include "model/locate_result.h"
#include "render/text/terminal_text.h"

namespace inquest {

void write_result(TerminalText& out, const LocateResult& result);
void write_result(JsonWriter& json, const LocateResult& result);

}  // namespace inquest
