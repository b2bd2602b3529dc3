#include "diagnose/origin/bad_value.h"

namespace inquest {
namespace {

using Role = BadValue::Role;

std::optional<BadValue> bad_target(const Crash& crash, const Diagnosis& diagnosis, const Instruction& transfer,
                                   const BadJump& jump, const TrailRules& rules) {
  BadValue bad{.role = Role::code_pointer, .stack = std::make_unique<RawStack>(stack_with_registers(crash, diagnosis))};
  std::vector<RawFrame>& frames = bad.stack->frames;
  // The first frame is the bad address, unless the CPU refused to go there.
  if (!jump.refused_at && !frames.empty()) frames.erase(frames.begin());
  ValueFlow* flow = (bad.trail.innermost = ValueFlow::of(crash.image, *bad.stack, 0)).get();
  if (flow == nullptr || flow->graph[flow->stop].address != transfer.address) return std::nullopt;
  bad.trail.ends = follow_operand(crash.image, *flow, transfer.operands[0], jump.target, rules);
  return bad;
}

}  // namespace

RawStack stack_with_registers(const Crash& crash, const Diagnosis& diagnosis) {
  RawStack stack = diagnosis.stack ? *diagnosis.stack : crash.fault.stack;
  if (!diagnosis.transfer || !diagnosis.stack || stack.frames.size() < 2) return stack;
  const Architecture& architecture = crash.image.architecture();
  Registers& caller = stack.frames[1].registers;
  for (Register reg = 0; reg < max_registers; ++reg) {
    if (!caller.has(reg) && reg != architecture.link) caller.set(reg, crash.fault.registers.get(reg));
  }
  return stack;
}

std::optional<BadValue> find_bad_value(const Crash& crash, const Diagnosis& diagnosis, TrailRules rules) {
  using namespace mechanisms;
  // Windows and Go pass arguments and results in other registers than the trail assumes.
  if (crash.image.process().system == System::windows || crash.frames.front().language == Language::go)
    return std::nullopt;
  const std::string_view mechanism = diagnosis.mechanism;
  rules.may_be_flipped = mechanism == bit_flip;
  rules.is_number = mechanism == division_by_zero;
  if (diagnosis.transfer && crash.jump) return bad_target(crash, diagnosis, *diagnosis.transfer, *crash.jump, rules);
  const bool is_bad_pointer = mechanism == null_dereference || mechanism == wild_pointer ||
                              mechanism == use_after_free || mechanism == bit_flip;
  const auto operand = crash.access ? crash.access->operand : std::nullopt;
  const bool divides = rules.is_number && crash.instruction && crash.instruction->operation == Operation::divide;
  if (!divides && !(is_bad_pointer && operand)) return std::nullopt;
  BadValue bad{.role = divides ? Role::divisor : Role::data_pointer, .trail = {crash.pointer_trail().innermost}};
  if (!bad.trail.innermost) bad.trail.innermost = ValueFlow::of(crash.image, crash.fault.stack, 0);
  if (!bad.trail.innermost) return std::nullopt;
  bad.trail.ends = operand
                       ? follow_pointer(crash.image, *bad.trail.innermost, *operand, rules)
                       : follow_operand(crash.image, *bad.trail.innermost, crash.instruction->operands[0], 0, rules);
  return bad;
}

}  // namespace inquest
