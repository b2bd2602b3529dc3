#pragma once

#include "model/search.h"
#include "render/text/terminal_text.h"

namespace inquest {

void write_search(TerminalText& out, const SearchResult& result);

}  // namespace inquest
