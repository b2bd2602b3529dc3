#pragma once

#include <memory>
#include <vector>

#include "dump/process_image.h"
#include "runtime/language/frame_provider.h"

namespace inquest {

/// The one path from a thread to its named frames, in every language that the process runs.
class ThreadFrames {
 public:
  /// The image must outlive this object.
  explicit ThreadFrames(ProcessImage& image);

  RawStack walk(const Thread& thread);
  std::vector<Frame> name(const Thread& thread, const RawStack& stack);

  /// Whether two threads with the same machine frames may have different frames.
  bool has_languages() const { return !providers_.empty(); }
  /// The second half of `name`, for frames that `symbolize` gave.
  void add_language_frames(const Thread& thread, const RawStack& stack, std::vector<Frame>& frames);
  /// These ask each language, as in FrameProvider.
  std::optional<Wait> identify_wait(const ParkedThread& thread);
  std::string thread_name(const Thread& thread);
  std::optional<ThreadId> gil_holder();

 private:
  ProcessImage& image_;
  Unwinder unwinder_;
  std::vector<std::unique_ptr<FrameProvider>> providers_;
};

}  // namespace inquest
