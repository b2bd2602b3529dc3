#pragma once

#include <vector>

#include "codec/json_writer.h"
#include "model/frame.h"
#include "render/text/terminal_text.h"

namespace inquest {

struct FrameListing {
  /// Lines past this many are left out, with a count.
  std::size_t max_lines = SIZE_MAX;
  bool addresses = false;
  bool trust = true;
};

/// A run of frames that repeats directly after itself.
struct Recursion {
  std::size_t period = 1;
  std::size_t repeats = 1;
};

/// The recursion that starts at `start`, if it is deep enough to be worth collapsing; else a single frame.
Recursion recursion_at(const std::vector<Frame>& frames, std::size_t start);

/// One line a frame, with runaway recursion collapsed.
void write_frames(TerminalText& out, const std::vector<Frame>& frames, const FrameListing& listing);

void write_frames(JsonWriter& json, const std::vector<Frame>& frames, bool with_trust);

}  // namespace inquest
