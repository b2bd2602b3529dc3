#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "model/failed_input.h"

namespace inquest {

/// The lines round a fault, from a source file on this machine.
struct SourceExcerpt {
  std::string path;
  int first_line = 0;
  int fault_line = 0;
  std::vector<std::string> lines;
};

using Warnings = std::vector<std::string>;

/// A build that dumps refer to, and whose files were not available.
struct MissingBuild {
  std::string build_id;
  std::string name;
  std::string path;
  /// If false, only the build's symbols are missing.
  bool lacks_binary = false;
  std::size_t cases = 0;
  std::size_t cases_with_unnamed_frames = 0;
};

struct IngestResult {
  std::size_t added = 0;
  std::size_t duplicates = 0;
  std::size_t skipped = 0;
  std::vector<FailedInput> failed;
  std::vector<MissingBuild> missing_builds;
};

struct SymbolsResult {
  struct Added {
    std::string path;
    /// Its path within the store.
    std::string key;
    std::string build_id;
    std::string kind;
  };

  std::string store;
  std::vector<Added> added;
  std::size_t duplicates = 0;
  std::size_t skipped = 0;
  std::vector<FailedInput> failed;
};

struct RediagnoseResult {
  std::size_t rediagnosed = 0;
  /// How many of the rediagnosed cases moved to another cluster.
  std::size_t changed = 0;
  /// Cases left unchanged, because fewer binaries or symbols are available now than at their first diagnosis.
  std::size_t skipped = 0;
  /// `path` holds the case's id.
  std::vector<FailedInput> failed;
};

/// A blob or an address is given as hexadecimal text.
using SqlValue = std::variant<std::monostate, std::int64_t, double, std::string>;

struct QueryResult {
  std::vector<std::string> columns;
  std::vector<std::vector<SqlValue>> rows;
};

}  // namespace inquest
