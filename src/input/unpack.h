#pragma once

#include <functional>
#include <string>
#include <vector>

#include "input/byte_source.h"
#include "input/inputs.h"

namespace inquest {

/// A file, or a member of a tar. A member's path is the tar's, a slash, and its own name.
struct UnpackedInput : Input {
  /// May be called once, in this process or a child.
  std::function<OpenInput()> open;
};

struct UnpackedInputs {
  std::vector<UnpackedInput> files;
  std::vector<FailedInput> failed;
  std::size_t skipped = 0;
};

/// Like `list_inputs`, but a tar counts as a folder, and a path may lead into one. Members that cannot be read in place
/// are copied, compressed, to one nameless temporary file.
UnpackedInputs unpack_inputs(const std::vector<std::string>& paths);

/// Whether the path is a file, or leads through one, as a member's does.
bool leads_to_file(const std::string& path);

}  // namespace inquest
