#include "diagnose/jumps/lost_caller.h"

#include "diagnose/jumps/frame_size.h"
#include "diagnose/stack_window.h"
#include "unwind/call_site.h"

namespace inquest {
namespace {

/// The caller's frame as it would be after `call`, and the slot of the caller's own return address.
std::optional<std::pair<RawFrame, Address>> frame_after(const Crash& crash, Address return_slot,
                                                        const Instruction& call) {
  const Architecture& architecture = crash.image.architecture();
  const std::int64_t word = architecture.pointer_size;
  Unwinder unwinder(crash.image);
  RawFrame frame = unwinder.returning_to(call.end(), return_slot + word, crash.fault.registers, Trust::scan);
  const UnwindRule* rule = crash.image.unwind_rule(call.address);
  if (rule == nullptr) return std::nullopt;
  const auto size = frame_size_at(crash.image, call);
  // An overflow that reached the return address has usually overwritten the saved frame pointer too.
  if (size && rule->cfa_register == architecture.fp)
    frame.registers.set(architecture.fp, unwinder.sp(frame) + *size - rule->cfa_offset);
  const auto cfa = unwinder.frame_address(*rule, frame.registers);
  if (!cfa || (!size && unwinder.sp(frame) % 16 != 0)) return std::nullopt;
  return std::pair(frame, *cfa + rule->slot_of(architecture.pc).value_or(-word));
}

/// `outer_call` left the return address at `slot`. This finds the calls, in the function that it called, that fit the
/// stack between the two slots.
std::vector<ReturnPoint> points_below(const Crash& crash, Address return_slot, Address slot,
                                      const Instruction& outer_call) {
  ProcessImage& image = crash.image;
  // Registers that the lost caller saved are not known here; only the stack pointer is.
  const Architecture& architecture = image.architecture();
  Registers outer;
  if (architecture.pushes_return_address()) {
    const Address sp = slot + architecture.pointer_size;
    outer.set(architecture.sp, sp);
    const UnwindRule* rule = image.unwind_rule(outer_call.address);
    const auto outer_size =
        rule != nullptr && rule->cfa_register == architecture.fp ? frame_size_at(image, outer_call) : std::nullopt;
    if (outer_size) outer.set(architecture.fp, sp + *outer_size - rule->cfa_offset);
  }

  std::vector<ReturnPoint> points;
  const auto caller = callee_of(image, outer_call, outer);
  if (!caller) return points;
  for (const FunctionCode& part : code_reached_from(image, *caller)) {
    for (const Instruction& call : part.instructions) {
      const bool returns = call.operation == Operation::call && !image.architecture().only_reads_pc(image, call);
      const auto after = returns ? frame_after(crash, return_slot, call) : std::nullopt;
      if (after && after->second == slot && Unwinder(image).confirmed_callers(after->first))
        points.push_back({call, after->first});
    }
  }
  return points;
}

}  // namespace

std::vector<ReturnPoint> find_return_points(const Crash& crash, Address return_slot,
                                            const std::vector<Address>& candidates) {
  constexpr int max_tried = 16;
  ProcessImage& image = crash.image;
  const Range window = stack_window(image, return_slot);
  std::vector<ReturnPoint> points;
  int tried = 0;
  const std::uint64_t word = image.architecture().pointer_size;
  for (Address slot = return_slot + word; window.contains(slot) && points.empty() && tried < max_tried; slot += word) {
    const auto calls = calls_before(image, image.peek_word(slot).value_or(0));
    if (calls.empty()) continue;
    ++tried;
    points = points_below(crash, return_slot, slot, calls.front());
  }
  if (!points.empty()) return points;

  // The caller was itself called through a pointer, so work up from the function that returned.
  for (const Address candidate : candidates) {
    for (const Instruction& call : direct_calls_to(image, candidate)) {
      const auto after = frame_after(crash, return_slot, call);
      if (after && unwinds_consistently(image, after->first)) points.push_back({call, after->first});
    }
  }
  return points;
}

}  // namespace inquest
