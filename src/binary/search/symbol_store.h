#pragma once

#include <string>

#include <functional>
#include <vector>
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

/// The paths of the store's ELF programs and libraries whose name passes the test: the name that the file had when it
/// was added, or its soname.
std::vector<std::string> stored_binaries(const std::string& store,
                                         const std::function<bool(std::string_view)>& has_name);

}  // namespace inquest
