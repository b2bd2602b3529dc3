#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "model/failed_input.h"

namespace inquest {

struct Input {
  std::string path;
  /// Named on the command line, rather than met in a folder.
  bool named = false;

  /// A file of another kind is skipped in a folder, but fails if it was named.
  bool is_skipped_for(const Error& error) const { return !named && dynamic_cast<const WrongKind*>(&error) != nullptr; }
};

struct InputList {
  std::vector<Input> files;
  std::vector<FailedInput> failed;
  /// Entries of a folder that are not regular files: sockets, pipes, dangling links.
  std::size_t skipped = 0;
};

/// Expands folders recursively and in order of name. No folder is entered twice, so link loops end.
InputList list_inputs(const std::vector<std::string>& paths);

/// The path from the root, with "." and ".." removed but links kept.
std::string absolute_path(const std::string& path);

}  // namespace inquest
