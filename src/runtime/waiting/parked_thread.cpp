#include "runtime/waiting/parked_thread.h"

#include "arch/architecture.h"
#include "code/function_code.h"
#include "signature/function_name.h"
#include "unwind/symbolize.h"

namespace inquest {

std::string called_name(ProcessImage& image, const RawFrame& frame) {
  const auto call = frame.after_call ? call_in(image, frame) : std::nullopt;
  const auto callee = call ? callee_of(image, *call, frame.registers) : std::nullopt;
  return callee ? std::string(public_name(code_label(image, *callee))) : "";
}

std::vector<Address> words_of_frames(ProcessImage& image, const RawStack& stack, std::size_t first, std::size_t last) {
  constexpr std::uint64_t max_frame_size = 1024;
  const Architecture& architecture = image.architecture();
  const Unwinder unwinder(image);
  std::vector<Address> words;
  for (std::size_t i = first; i < last && i + 1 < stack.frames.size(); ++i) {
    for (const Register reg : architecture.callee_saved) words.push_back(stack.frames[i].registers.or_zero(reg));
    const Address start = unwinder.sp(stack.frames[i]);
    const Address end = std::min(unwinder.sp(stack.frames[i + 1]), saturating_add(start, max_frame_size));
    for (Address slot = start; slot < end; slot += architecture.pointer_size)
      words.push_back(image.peek_word(slot).value_or(0));
  }
  return words;
}

}  // namespace inquest
