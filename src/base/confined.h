#pragma once

#include <optional>
#include <string_view>

#include "base/file.h"

namespace inquest {

enum class Links : std::uint8_t { refuse, follow_inside };

/// Opens a regular file as if the folder `root` were "/": neither ".." nor a link can lead out of it.
std::optional<File> open_inside(const File& root, std::string_view path, Links links);

/// A handle that serves only as a starting point for other paths; not valid if there is no such folder.
File open_folder(const std::string& path);

}  // namespace inquest
