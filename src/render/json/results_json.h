#pragma once

#include <string_view>
#include <vector>

#include "codec/json_writer.h"
#include "model/results.h"

namespace inquest {

void write_result(JsonWriter& json, const IngestResult& result);
void write_result(JsonWriter& json, const SymbolsResult& result);
void write_result(JsonWriter& json, const RediagnoseResult& result);
void write_result(JsonWriter& json, const QueryResult& result);

/// Writes the `failed` member. `key` is the JSON key for each entry's `path`.
void write_failures(JsonWriter& json, const std::vector<FailedInput>& failed, std::string_view key = "path");

}  // namespace inquest
