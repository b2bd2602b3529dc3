#pragma once

#include <vector>

#include "dump/process_image.h"

namespace inquest {

/// A process of which only some modules are known, and no memory. Its code is read from their binaries.
class LoggedImage {
 public:
  /// A module that overlaps an earlier one is left out.
  LoggedImage(const Architecture& architecture, const std::vector<Module>& modules, BinaryCache& binaries);
  LoggedImage(const LoggedImage&) = delete;
  LoggedImage& operator=(const LoggedImage&) = delete;

  ProcessImage& get() { return image_; }

 private:
  Snapshot snapshot_;
  ProcessImage image_;
};

}  // namespace inquest
