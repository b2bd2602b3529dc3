#pragma once

#include <string>

#include "base/temporary_folder.h"

namespace inquest {

/// Whether a path that was given as a sysroot must be unpacked first.
bool is_packed_root(const std::string& path);

/// The ELF files and symbolic links of a container image, as a root folder that lasts as long as this object.
class UnpackedImage {
 public:
  /// Takes what `image_layers` takes.
  explicit UnpackedImage(const std::string& path);

  std::string root() const { return folder_.path() / "root"; }

 private:
  TemporaryFolder folder_{"image"};
};

}  // namespace inquest
