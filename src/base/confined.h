#pragma once

#include <optional>
#include <string_view>

#include "base/file.h"

namespace inquest {

enum class Links : std::uint8_t { refuse, follow_inside };

/// Opens a regular file as if the folder `root` were "/": neither ".." nor a link can lead out of it.
std::optional<File> open_inside(const File& root, std::string_view path, Links links);

/// An O_PATH descriptor for `open_inside`. It is invalid if there is no such folder.
File open_folder(const std::string& path);

}  // namespace inquest
