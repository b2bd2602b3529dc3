#pragma once

#include <memory>
#include <string>
#include <vector>

#include "input/byte_source.h"

namespace inquest {

/// Whether the folder is an OCI layout, or what `docker save` wrote, rather than a root file system.
bool is_image_folder(const std::string& path);

/// The layers of the one container image in such a folder or in a tar of it, lowest first. Each is a tar, which may be
/// compressed. Any other tar is taken as a root file system, and is the only layer.
std::vector<std::shared_ptr<ByteSource>> image_layers(const std::string& path);

}  // namespace inquest
