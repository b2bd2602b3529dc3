#pragma once

#include <vector>

#include "model/frame.h"
#include "model/wait.h"
#include "runtime/waiting/parked_thread.h"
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
  /// The language's own lock that a thread in a futex call waits for.
  virtual std::optional<Wait> identify_wait(const ParkedThread& /*thread*/) { return std::nullopt; }
  /// The name that the program gave the thread, which the kernel may not know.
  virtual std::string thread_name(const Thread& /*thread*/) { return {}; }
  /// The thread that holds the interpreter's global lock.
  virtual std::optional<ThreadId> gil_holder() { return std::nullopt; }
};

}  // namespace inquest
