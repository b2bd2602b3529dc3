#pragma once

#include <set>

#include "base/file.h"
#include "binary/binary.h"

namespace inquest {

/// Lasts for the analysis of one dump. If that is the first of a large build, the debug files are inflated and
/// indexed side by side. Other processes with dumps of the same build wait, so that they can use what this one caches.
class FirstReading {
 public:
  /// `binaries` are those that hold a frame. Those in `with_variables` will also be asked for variables.
  FirstReading(const std::set<Binary*>& binaries, const std::set<Binary*>& with_variables);

 private:
  File lock_;
};

}  // namespace inquest
