#pragma once

#include <memory>
#include <optional>

#include "runtime/language/frame_provider.h"

namespace inquest {

std::unique_ptr<FrameProvider> detect_go(ProcessImage& image);

/// The addresses of the two goroutines of a thread (struct g).
struct Goroutines {
  /// The scheduler's, whose stack also runs C code.
  Address system = 0;
  /// The program's; 0 if the thread is not running one.
  Address current = 0;
};
std::optional<Goroutines> goroutines_of(ProcessImage& image, const Thread& thread, const RawStack& stack);

}  // namespace inquest
