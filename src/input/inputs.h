#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "model/failed_input.h"

namespace inquest {

struct Input {
  std::string path;
  /// Named on the command line, rather than found in a folder.
  bool named = false;

  /// A file of the wrong kind is skipped if it was found in a folder, and is an error if it was named.
  bool is_skipped_for(const Error& error) const { return !named && dynamic_cast<const WrongKind*>(&error) != nullptr; }
};

struct InputList {
  std::vector<Input> files;
  std::vector<FailedInput> failed;
  /// Entries of a folder that are not regular files: sockets, pipes, dangling links.
  std::size_t skipped = 0;
};

/// Expands folders recursively in order of name. No folder is entered twice, so symbolic links cannot cause a loop.
InputList list_inputs(const std::vector<std::string>& paths);

/// Removes "." and "..", but does not resolve symbolic links. A URL is left as it is.
std::string absolute_path(const std::string& path);

}  // namespace inquest
