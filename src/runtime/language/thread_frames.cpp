#include "runtime/language/thread_frames.h"

#include "code/cold_parts.h"
#include "runtime/language/cpython.h"
#include "runtime/language/go.h"
#include "unwind/symbolize.h"

namespace inquest {

ThreadFrames::ThreadFrames(ProcessImage& image) : image_(image), unwinder_(image) {
  for (const auto detect : {detect_go, detect_cpython}) {
    if (auto provider = detect(image)) providers_.push_back(std::move(provider));
  }
}

RawStack ThreadFrames::walk(const Thread& thread) {
  RawStack stack = unwinder_.walk({thread.registers});
  for (const auto& provider : providers_) provider->continue_stack(thread, stack);
  return stack;
}

std::vector<Frame> ThreadFrames::name(const Thread& thread, const RawStack& stack) {
  std::vector<Frame> frames = symbolize(image_, stack.frames);
  name_cold_parts(image_, stack, frames);
  add_language_frames(thread, stack, frames);
  return frames;
}

void ThreadFrames::add_language_frames(const Thread& thread, const RawStack& stack, std::vector<Frame>& frames) {
  for (const auto& provider : providers_) provider->add_frames(thread, stack, frames);
}

}  // namespace inquest
