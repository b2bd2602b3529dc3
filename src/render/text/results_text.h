#pragma once

#include <vector>

#include "model/results.h"
#include "render/text/terminal_text.h"

namespace inquest {

void write_result(TerminalText& out, const IngestResult& result);
void write_result(TerminalText& out, const SymbolsResult& result);
void write_result(TerminalText& out, const RediagnoseResult& result);
void write_result(TerminalText& out, const QueryResult& result);

void write_failures(TerminalText& out, const std::vector<FailedInput>& failed);

}  // namespace inquest
