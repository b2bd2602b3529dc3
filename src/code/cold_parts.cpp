#include "code/cold_parts.h"

#include <algorithm>

#include "unwind/symbolize.h"

namespace inquest {

bool is_cold_part(ProcessImage& image, Address place) {
  const auto part = image.function_at(place);
  const UnwindRule* rule = part ? image.unwind_rule(part->start) : nullptr;
  return rule != nullptr && rule->cfa_expression.empty() &&
         (rule->cfa_register != image.architecture().sp || rule->cfa_offset != image.architecture().pushed_by_call());
}

void name_cold_parts(ProcessImage& image, const RawStack& stack, std::vector<Frame>& frames) {
  constexpr std::size_t max_frames = 12;
  for (std::size_t i = 0; i < std::min(frames.size(), max_frames); ++i) {
    const std::size_t index = frames[i].function.empty() ? machine_frame_index(frames, i) : stack.frames.size();
    if (index + 1 >= stack.frames.size()) continue;
    const Address place = Unwinder(image).place(stack.frames[index]);
    const auto call = is_cold_part(image, place) ? call_in(image, stack.frames[index + 1]) : std::nullopt;
    const auto target = call ? call->direct_target() : std::nullopt;
    RawFrame entry;
    entry.registers.set(image.architecture().pc, image.architecture().through_stub(image, target.value_or(0)));
    const Frame callee = symbolize(image, {entry}).back();
    if (callee.function.empty()) continue;
    // A function that the callee only tail-calls has cold parts too, so the jump must be the callee's own.
    const Range part = image.function_at(place).value_or(Range{});
    const FunctionCode hot = function_code(image, callee.address.value_or(0));
    if (std::ranges::any_of(hot.instructions,
                            [&](const Instruction& jump) { return part.contains(jump.direct_target().value_or(0)); }))
      frames[i].function = callee.function;
  }
}

}  // namespace inquest
