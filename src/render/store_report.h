#pragma once

#include "codec/json_writer.h"
#include "model/results.h"
#include "render/text/terminal_text.h"

namespace inquest {

void write_result(TerminalText& out, const IngestResult& result);
void write_result(JsonWriter& json, const IngestResult& result);

void write_result(TerminalText& out, const SymbolsResult& result);
void write_result(JsonWriter& json, const SymbolsResult& result);

void write_result(TerminalText& out, const RediagnoseResult& result);
void write_result(JsonWriter& json, const RediagnoseResult& result);

void write_result(TerminalText& out, const QueryResult& result);
void write_result(JsonWriter& json, const QueryResult& result);

void write_failures(TerminalText& out, const std::vector<FailedInput>& failed);
/// The `failed` member; `key` names what each entry's `path` holds.
void write_failures(JsonWriter& json, const std::vector<FailedInput>& failed, std::string_view key = "path");

}  // namespace inquest
