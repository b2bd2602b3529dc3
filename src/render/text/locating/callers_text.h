#pragma once

#include "model/locate_result.h"
#include "render/text/terminal_text.h"

namespace inquest {

/// The tree under `root`: all of it, or the nearest callers that fit a screen.
void write_callers(TerminalText& out, const Caller& root, bool lists_all);

}  // namespace inquest
