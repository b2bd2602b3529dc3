#pragma once

#include <string>

#include "model/comparison.h"
#include "render/text/terminal_text.h"

namespace inquest {

/// `store_flag` is added to suggested commands so that they use the same store.
void write_comparison(TerminalText& out, const ReleaseComparison& comparison, const std::string& store_flag);

}  // namespace inquest
