#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/frame.h"

namespace inquest {

/// Tells the runtimes' frames, which many unrelated crashes share, from the program's own.
class RuntimeFrames {
 public:
  /// Starts with the lines of runtime_frames.txt.
  RuntimeFrames();

  /// Adds lines in the same form.
  void add(std::string_view lines);

  bool matches(const Frame& frame) const;
  /// The innermost frame that is the program's own; failing that, the innermost in any module; else null.
  const Frame* innermost_own(const std::vector<Frame>& frames) const;

 private:
  std::vector<std::string> modules_;
  std::vector<std::string> functions_;
  std::vector<std::string> files_;
};

}  // namespace inquest
