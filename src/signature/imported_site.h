#pragma once

#include <string>
#include <unordered_map>

#include "model/case.h"
#include "signature/runtime_frames.h"

namespace inquest {

/// Chooses the site of a case that comes with a mechanism and a stack alone, by the rules that a dump's site follows.
class ImportedSites {
 public:
  void assign(Derived& derived);

 private:
  /// Empty for a frame of a runtime, or one with no name.
  const std::string& own_name(const Frame& frame);

  RuntimeFrames runtime_;
  /// Matching a frame is slow, and a population has few different ones.
  std::unordered_map<std::string, std::string> own_names_;
};

}  // namespace inquest
