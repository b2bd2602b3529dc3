#include "diagnose/site/tail_caller.h"

#include "code/function_code.h"
#include "signature/function_name.h"
#include "signature/helper_names.h"
#include "unwind/symbolize.h"

namespace inquest {

std::optional<TailCaller> find_tail_caller(const Crash& crash, std::size_t own) {
  const std::vector<Frame>& frames = crash.frames;
  if (own == 0 || own >= frames.size() || frames[own].language != Language::native || frames[own - 1].inlined)
    return std::nullopt;
  ProcessImage& image = crash.image;
  const auto jump = tail_call_under(image, crash.fault.stack, machine_frame_index(frames, own));
  // A wrapper in another library, such as operator delete, is not the program's.
  if (!jump || image.module_at(jump->address) != image.module_at(frames[own].address.value_or(0))) return std::nullopt;
  const std::vector<Frame> there = symbolize(image, {Unwinder(image).returning_to(jump->end(), 0, {}, Trust::cfi)});
  const Frame* frame = crash.runtime_frames.innermost_own(there);
  // A wrapper such as xfree() serves the whole program, so its caller says more.
  constexpr std::size_t min_calls_of_a_wrapper = 4;
  const Address entry = image.function_at(jump->address).value_or(Range{}).start;
  if (frame == nullptr || frame->function.empty() || crash.runtime_frames.matches(*frame) ||
      is_helper_name(bare_name(frame->function)) || direct_calls_to(image, entry).size() >= min_calls_of_a_wrapper)
    return std::nullopt;
  return TailCaller{*frame, *jump,
                    fmt::format("{} has no frame, because it ended with a jump: `{}` in {}.", bare_label(*frame),
                                image.disassemble(jump->address), place_label(image, jump->address))};
}

}  // namespace inquest
