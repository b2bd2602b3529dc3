#include "diagnose/site/recursion.h"

#include <algorithm>
#include <map>

namespace inquest {

std::vector<Frame> recursing_functions(const Crash& crash) {
  const std::size_t min_repeats = std::max<std::size_t>(3, crash.fault.stack.frames.size() / 100);
  std::map<std::string, std::size_t> repeats;
  std::vector<Frame> own;
  std::vector<Frame> runtime;
  for (const Frame& frame : crash.frames) {
    if (!frame.inlined && ++repeats[frame_label(frame)] == min_repeats)
      (crash.runtime_frames.matches(frame) ? runtime : own).push_back(frame);
  }
  return own.empty() ? runtime : own;
}

}  // namespace inquest
