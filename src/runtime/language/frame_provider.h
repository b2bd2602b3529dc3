#pragma once

#include <vector>

#include "model/frame.h"
#include "unwind/unwinder.h"

namespace inquest {

/// What a language's runtime knows of a thread's stack beyond its machine frames.
class FrameProvider {
 public:
  virtual ~FrameProvider() = default;

  /// Adds the machine frames that the runtime keeps on another stack.
  virtual void continue_stack(const Thread& /*thread*/, RawStack& /*stack*/) {}

  /// Adds an interpreter's frames, each just inside the machine frame that runs it. `frames` are those of `stack`.
  virtual void add_frames(const Thread& /*thread*/, const RawStack& /*stack*/, std::vector<Frame>& /*frames*/) {}
};

}  // namespace inquest
