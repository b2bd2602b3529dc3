#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/frame.h"

namespace inquest {

/// Distinguishes the frames of runtime libraries, which many unrelated crashes share, from the program's own.
class RuntimeFrames {
 public:
  /// The patterns of runtime_frames.txt.
  RuntimeFrames();
  /// Those patterns, and the user's.
  explicit RuntimeFrames(const std::vector<std::string>& extra_lines);

  static const RuntimeFrames& built_in();

  /// Adds lines in the format of runtime_frames.txt.
  void add(std::string_view text);

  bool matches(const Frame& frame) const;
  /// The program's innermost frame; or else the innermost that has a module or a name; or else null.
  const Frame* innermost_own(std::span<const Frame> frames) const;

 private:
  std::vector<std::string> modules_;
  std::vector<std::string> functions_;
  std::vector<std::string> files_;
  /// The built-in patterns name machine code, so only the ones after them apply to an interpreter's functions.
  std::size_t built_in_functions_ = 0;
};

/// Checks a text in the format of runtime_frames.txt. Returns each line as "KIND PATTERN", without the comments.
std::vector<std::string> parse_runtime_frame_lines(std::string_view text);

}  // namespace inquest
