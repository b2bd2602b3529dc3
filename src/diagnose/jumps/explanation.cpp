#include "diagnose/jumps/explanation.h"

#include <algorithm>

#include "diagnose/jumps/frame_size.h"
#include "diagnose/stack_window.h"
#include "unwind/call_site.h"

namespace inquest {

bool may_be_return(const Crash& crash, const BadJump& jump) {
  ProcessImage& image = crash.image;
  const Architecture& architecture = image.architecture();
  if (!architecture.pushes_return_address())
    return image.code_address(crash.fault.registers.or_zero(architecture.link) ^ jump.target) == 0;
  if (jump.refused_at) return jump.refused_at->operation == Operation::ret;
  return image.word(jump.return_slot) == jump.target;
}

Address sp_after_return(const Crash& crash, const BadJump& jump) {
  return jump.return_slot + crash.image.architecture().pointer_size;
}

bool unwinds_consistently(ProcessImage& image, const RawFrame& frame) {
  Unwinder unwinder(image);
  if (!unwinder.confirmed_callers(frame)) return false;
  const RawStack stack = unwinder.walk(frame, 2);
  const auto calls =
      stack.frames.size() < 2 ? std::vector<Instruction>() : calls_before(image, unwinder.pc(stack.frames[1]));
  const auto callee = calls.empty() ? std::nullopt : calls.front().direct_target();
  if (!callee) return true;
  const std::vector<FunctionCode> parts = code_reached_from(image, *callee);
  return parts.empty() || std::any_of(parts.begin(), parts.end(), [&](const FunctionCode& part) {
           const std::vector<FunctionExit> exits = exits_of(image, part);
           const bool may_jump_anywhere = std::any_of(exits.begin(), exits.end(), [](const FunctionExit& exit) {
             return exit.instruction.operation == Operation::jump;
           });
           return part.contains(unwinder.place(frame)) || may_jump_anywhere;
         });
}

RawStack rebuild_stack(const Crash& crash, const std::optional<RawFrame>& jumper,
                       const std::optional<RawFrame>& caller) {
  RawStack stack{.incomplete = "no caller could be recovered"};
  if (caller) stack = Unwinder(crash.image).walk(*caller);
  if (jumper && !crash.instruction) stack.frames.insert(stack.frames.begin(), *jumper);
  stack.frames.insert(stack.frames.begin(), crash.fault.stack.frames.front());
  return stack;
}

RawFrame frame_at_exit(const Architecture& architecture, const std::vector<FunctionExit>& exits) {
  RawFrame frame{.trust = Trust::scan, .place_unknown = exits.size() > 1};
  frame.registers.set(architecture.pc, exits.front().instruction.address);
  return frame;
}

std::vector<StaleReturn> stale_returns_below(ProcessImage& image, Address frame_end) {
  const std::uint64_t word = image.architecture().pointer_size;
  std::vector<StaleReturn> stale_returns;
  const Range window = stack_window(image, frame_end);
  for (Address slot = frame_end - 2 * word; window.contains(slot); slot -= word) {
    const auto calls = calls_before(image, image.peek_word(slot).value_or(0));
    const auto depth = calls.empty() ? std::nullopt : saved_return_depth(image, calls.front());
    const auto size = depth ? frame_size_at(image, calls.front()) : std::nullopt;
    if (depth && size && slot + *depth + *size == frame_end) stale_returns.push_back({slot, calls.front()});
  }
  return stale_returns;
}

}  // namespace inquest
