#pragma once

#include <string>
#include <unordered_map>
#include <utility>

#include "model/case.h"
#include "signature/runtime_frames.h"

namespace inquest {

/// Chooses the site of an imported case that has only a mechanism and a stack, by the same rules as for a dump.
class ImportedSites {
 public:
  explicit ImportedSites(RuntimeFrames runtime) : runtime_(std::move(runtime)) {}

  void assign(Derived& derived);

 private:
  /// Empty for a runtime frame, and for a frame with no name.
  const std::string& own_name(const Frame& frame);

  RuntimeFrames runtime_;
  /// A cache: matching a frame is slow, and the same frames recur.
  std::unordered_map<std::string, std::string> own_names_;
};

}  // namespace inquest
