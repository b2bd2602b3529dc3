#pragma once

#include <string>

#include "input/stream.h"

namespace inquest {

struct StoredFile {
  /// Its path within the store.
  std::string key;
  /// Empty for any but an ELF file.
  std::string build_id;
  /// "binary" or "debug".
  std::string kind;
  /// False if the store had it already, or a copy that says as much.
  bool is_new = false;
};

/// Files appear whole or not at all. Throws WrongKind for content that does not belong in a store.
StoredFile add_to_store(const std::string& store, PeekableStream& content, const std::string& path);

}  // namespace inquest
