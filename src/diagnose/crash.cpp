#include "diagnose/crash.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "diagnose/site/tail_caller.h"
#include "signature/function_name.h"
#include "unwind/symbolize.h"

namespace inquest {

Crash::Crash(ProcessImage& process_image, ThreadFrames& languages, const RuntimeFrames& frame_rules,
             const std::vector<RawStack>& stacks, const std::vector<std::string>& without)
    : image(process_image),
      thread_frames(languages),
      runtime_frames(frame_rules),
      all_stacks(stacks),
      switched_off(without),
      fault(find_original_fault(image, runtime_frames, stacks)),
      runtimes(identify_runtimes(image, fault.registers)),
      pc(fault.registers.or_zero(image.architecture().pc)),
      sp(fault.registers.or_zero(image.architecture().sp)),
      frames(languages.name(thread(), fault.stack)) {
  if (image.is_code(pc) && image.architecture().is_instruction_aligned(pc)) {
    instruction = image.instruction_at(pc);
    instruction_text = image.disassemble(pc);
  }
  jump = find_bad_jump(image, fault, instruction);
  if (!jump) access = find_bad_access(image, fault, instruction);
  if (aborted()) abort_message = runtimes.libc->abort_message();
}

bool Crash::may_be(std::string_view mechanism) const {
  return std::ranges::count(switched_off, mechanism) == 0;
}

bool Crash::aborted() const {
  return fault.signal && fault.signal->number == signals::abort && fault.signal->sender_pid == image.process().pid;
}

bool Crash::ended_itself() const {
  if (!fault.signal) return false;
  if (!fault.by_instruction) return fault.signal->sender_pid == image.process().pid;
  return signal_number() == signals::trap || (instruction && instruction->operation == Operation::trap);
}

const Trail& Crash::pointer_trail() const {
  if (!pointer_trail_) {
    const auto value = fault.registers.get(pointer_register());
    Trail& trail = pointer_trail_.emplace(Trail{value ? ValueFlow::of(image, fault.stack, 0) : nullptr});
    if (ValueFlow* flow = trail.innermost.get())
      trail.ends = follow_back(image, {flow, {pointer_register()}, flow->stop, value});
  }
  return *pointer_trail_;
}

std::optional<std::size_t> Crash::find_runtime_frame(const std::function<bool(std::string_view)>& matches) const {
  for (std::size_t i = 0; i < frames.size() && runtime_frames.matches(frames[i]); ++i) {
    if (matches(public_name(bare_name(frames[i].function)))) return i;
  }
  return std::nullopt;
}

std::optional<std::size_t> Crash::find_fatal_frame(FatalCause cause) const {
  return find_runtime_frame([cause](std::string_view function) { return is_fatal_function(cause, function); });
}

std::string Crash::own_function() const {
  const Frame* frame = runtime_frames.innermost_own(frames);
  if (frame == nullptr) return "The code at " + hex(pc);
  const auto missing = find_tail_caller(*this, frame - frames.data());
  return bare_label(missing ? missing->frame : *frame);
}

Register Crash::pointer_register() const {
  if (!access || !access->operand) return no_register;
  const Operand& operand = *access->operand;
  // With a scale of 1, either register may hold the pointer. The one with the larger value is taken.
  const bool swapped = operand.scale == 1 &&
                       fault.registers.or_zero(operand.index) > fault.registers.or_zero(operand.base) &&
                       image.mapping_at(fault.registers.or_zero(operand.base)) == nullptr;
  return swapped ? operand.index : operand.base;
}

std::optional<Address> Crash::pointer() const {
  const auto value = fault.registers.get(pointer_register());
  return value ? std::optional(image.architecture().untagged(*value)) : std::nullopt;
}

bool Crash::site_is_lost() const {
  const Frame* own = runtime_frames.innermost_own(frames);
  return fault.stack.memory_lost && (own == nullptr || runtime_frames.matches(*own));
}

std::string Crash::describe_access() const {
  if (!access) return {};
  if (!access->operand) return "The kernel reports a fault at " + hex(access->address);
  std::vector<std::string> values;
  for (const Register reg : {access->operand->base, access->operand->index}) {
    if (reg != no_register)
      values.push_back(
          fmt::format("{} = {}", image.architecture().register_name(reg), hex(fault.registers.or_zero(reg))));
  }
  return fmt::format("`{}` {} {}{}{}", instruction_text, access->operand->is_written ? "wrote to" : "read",
                     hex(access->address), values.empty() ? "" : ", with " + join(values, " and "),
                     access->computed ? " (computed from the instruction: the dump gives no address)" : "");
}

std::vector<std::string> distinct_labels(const std::vector<Frame>& frames) {
  std::set<std::string> labels;
  for (const Frame& frame : frames) labels.insert(bare_label(frame));
  return {labels.begin(), labels.end()};
}

}  // namespace inquest
