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

std::optional<Wait> ThreadFrames::identify_wait(const ParkedThread& thread) {
  for (const auto& provider : providers_) {
    if (auto wait = provider->identify_wait(thread)) return wait;
  }
  return std::nullopt;
}

std::string ThreadFrames::thread_name(const Thread& thread) {
  for (const auto& provider : providers_) {
    if (std::string name = provider->thread_name(thread); !name.empty()) return name;
  }
  return thread.name;
}

std::optional<ThreadId> ThreadFrames::gil_holder() {
  for (const auto& provider : providers_) {
    if (const auto holder = provider->gil_holder()) return holder;
  }
  return std::nullopt;
}

}  // namespace inquest
