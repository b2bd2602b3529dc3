#pragma once

#include <vector>

#include "model/locate_result.h"
#include "render/text/terminal_text.h"

namespace inquest {

/// The similar routines as a table, then the likely ones beside the paste.
void write_similar(TerminalText& out, const std::vector<SimilarRoutine>& routines);

}  // namespace inquest
