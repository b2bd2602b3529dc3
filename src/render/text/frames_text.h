#pragma once

#include <cstdint>
#include <vector>

#include "model/frame.h"
#include "render/text/terminal_text.h"

namespace inquest {

struct FrameListing {
  /// Further frames are replaced by their count.
  std::size_t max_lines = SIZE_MAX;
  bool addresses = false;
  bool trust = true;
  /// This many frames are each followed by their variables.
  std::size_t frames_with_variables = 0;
};

/// One line per frame, with deep recursion collapsed.
void write_frames(TerminalText& out, const std::vector<Frame>& frames, const FrameListing& listing);

}  // namespace inquest
