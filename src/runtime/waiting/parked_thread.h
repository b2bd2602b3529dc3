#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arch/system_call.h"
#include "dump/process_image.h"
#include "unwind/unwinder.h"

namespace inquest {

/// One thread, as the search for waits sees it.
struct ParkedThread {
  const Thread* thread = nullptr;
  /// Threads at the same addresses share these, so the registers may be another thread's.
  const RawStack& stack;
  /// With any interpreter's frames.
  const std::vector<Frame>* frames = nullptr;
  std::optional<FutexCall> futex;

  /// The same frames, with this thread's registers. It walks the stack again.
  RawStack own_stack(ProcessImage& image) const { return Unwinder(image).walk({thread->registers}); }
};

/// The name of the function that an outer frame called, which may since have left by a tail call; empty if unknown.
std::string called_name(ProcessImage& image, const RawFrame& frame);

/// The callee-saved registers and the words on the stack of the machine frames from `first` to before `last`.
std::vector<Address> words_of_frames(ProcessImage& image, const RawStack& stack, std::size_t first, std::size_t last);

}  // namespace inquest
