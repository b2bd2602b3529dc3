#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dump/process_image.h"
#include "model/logged_crash.h"
#include "signature/runtime_frames.h"

namespace inquest {

/// The crashing thread's stack from a log, from the fault outward.
struct TextStack {
  std::vector<Frame> frames;
  /// The first frame is where a signal struck.
  bool starts_at_fault = false;
  /// A signal handler's frames were above it.
  bool had_handler = false;
  /// The handler could not unwind past the interrupted instruction, which is in no module.
  bool starts_outside_code = false;
  /// The index of the first frame that cannot be real, and why.
  std::optional<std::size_t> damaged_from;
  std::string damage;
};

/// An overflow leaves text, a fill pattern or a small number where a return address was.
bool is_impossible_code_address(Address address);

/// Whether the crashing thread's frame at `index` may be where a signal struck, rather than a return address.
bool may_be_interrupted(const LoggedCrash& crash, std::size_t index);

/// Names the frames from the binaries in `image`, which may be null, and removes the signal handler's.
TextStack read_text_stack(const LoggedCrash& crash, ProcessImage* image);

/// A frame of a log has no module or is not marked as inlined, so this also goes by its source file.
bool is_runtime_frame(const RuntimeFrames& runtime, const Frame& frame);

}  // namespace inquest
