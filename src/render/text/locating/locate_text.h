#pragma once

#include "model/locate_result.h"
#include "render/text/terminal_text.h"

namespace inquest {

void write_result(TerminalText& out, const LocateResult& result);

}  // namespace inquest
