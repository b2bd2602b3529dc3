#pragma once

#include <string>

#include "input/stream.h"

namespace inquest {

struct StoredFile {
  /// Its path within the store.
  std::string key;
  /// Empty unless the file is ELF.
  std::string build_id;
  /// "binary" or "debug".
  std::string kind;
  /// False if the store already had the file, or a copy with at least as much debug information.
  bool is_new = false;
};

/// Adds a file atomically. Throws WrongKind for content that does not belong in a store.
StoredFile add_to_store(const std::string& store, PeekableStream& content, const std::string& path);

}  // namespace inquest
